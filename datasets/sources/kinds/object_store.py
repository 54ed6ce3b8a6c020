"""A folder or a file at any URL that fsspec knows, such as s3://, gs:// or az://."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from twinbench.core.errors import UserError, install_advice
from twinbench.core.problems import in_file
from twinbench.core.urls import hide_secrets, scheme_of, without_secrets
from twinbench.datasets.sources.contract import OutOfReach
from twinbench.datasets.sources.file_system import FolderContents, Status, joined, temporary_file
from twinbench.datasets.sources.tree import FileTree

# What stores call an object's version, the most exact first. A listing and a look-up both give these.
_VERSION_FIELDS = (
    "ETag",
    "etag",
    "generation",
    "LastModified",
    "last_modified",
    "Last-Modified",
    "mtime",
    "created",
)


class ObjectStore(FileTree):
    """Credentials and endpoints come from where the store's own tools find them, such as AWS_* variables."""

    def __init__(self, location: str) -> None:
        super().__init__(without_secrets(location).rstrip("/"))
        self._url = location
        self._listed: dict[str, Any] = {}
        with in_file(self.location), self._store_errors():
            self._root = self._store[1].rstrip("/")
            found = self._store[0].info(self._root)
        if found["type"] != "directory" and not location.endswith("/"):
            self.only_file = self.title
            self._listed[self.only_file] = found

    def __getstate__(self) -> dict[str, object]:
        """A worker only fetches files, through a connection of its own."""
        return {name: value for name, value in vars(self).items() if name != "_store"} | {"_listed": {}}

    @classmethod
    def claims_url(cls, scheme: str) -> bool:
        """Whether fsspec knows the scheme, even if its driver isn't installed."""
        import fsspec

        return scheme in fsspec.available_protocols()

    def contents(self, folder: str) -> FolderContents:
        """The names in a folder. On S3 this takes one request for each thousand."""
        files, folders, here = [], [], self._full(folder)
        with self._store_errors():
            for found in self._store[0].ls(here, detail=True):
                path = found["name"].rstrip("/")
                if path.lstrip("/") == here.lstrip("/"):
                    continue  # the empty object by which consoles mark a folder
                name = path.rpartition("/")[2]
                if found["type"] == "directory":
                    folders.append(name)
                else:
                    files.append(name)
                    self._listed[joined(folder, name)] = found
        return FolderContents(files, folders)

    def status(self, path: str) -> Status:
        """The size and the version that the folder's listing gave."""
        found = self._listed[path]
        size, version = found.get("size") or 0, next(filter(None, map(found.get, _VERSION_FIELDS)), None)
        return Status(size, f"{size} {version}" if version else "")

    @contextmanager
    def fetch(self, path: str) -> Iterator[Path]:
        """Download an object into a temporary file, since readers need to seek."""
        with temporary_file(path) as copy:
            with in_file(self.location_of(path)), self._store_errors():
                self._store[0].get_file(self._full(path), str(copy))
            yield copy

    def location_of(self, path: str) -> str:
        """Its URL."""
        return self.location if self.only_file or not path else f"{self.location}/{path}"

    def _full(self, path: str) -> str:
        return self._root if self.only_file or not path else f"{self._root}/{path}"

    @cached_property
    def _store(self) -> tuple[Any, str]:
        """The file system, and the path of the URL in it."""
        import fsspec

        # A remembered listing would hide changes from the next update in this process.
        store, path = fsspec.url_to_fs(self._url, use_listings_cache=False, skip_instance_cache=True)
        return store, path

    @contextmanager
    def _store_errors(self) -> Iterator[None]:
        """Each driver has errors of its own. None is kept as a cause, since it may quote the URL."""
        try:
            yield
        except UserError:
            raise
        except FileNotFoundError:
            raise FileNotFoundError(2, "No such bucket, folder or object") from None
        except PermissionError as error:
            raise PermissionError(13, hide_secrets(str(error), self._url)) from None
        except ImportError as error:
            is_s3 = scheme_of(self._url).startswith("s3")
            cure = install_advice("s3") if is_s3 else f"{error}."
            raise OutOfReach(f"The driver for this store is missing. {cure}") from None
        except Exception as error:
            cause = hide_secrets(str(error) or type(error).__name__, self._url)[:300]
            raise OutOfReach(f"Can't be reached ({cause}). Check the URL and the credentials.") from None
