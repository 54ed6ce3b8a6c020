"""Writes into a folder that may hold other people's files, and replaces or deletes only those that we wrote.

A manifest in the folder has the digest of each of our files. One that has been edited is no longer ours.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file, cache_dir
from twinbench.core.hashing import digest, file_digest
from twinbench.core.record import Record

MANIFEST = ".twinbench-files.json"


class FileGroup(Record):
    """Files that were made together, and a digest of what they were made from."""

    key: str
    names: list[str]


class Manifest(Record):
    """What we wrote in a folder."""

    version: Literal[1] = 1
    digests: dict[str, list[str]] = {}  # by name; two while a file is being replaced
    made: dict[str, FileGroup] = {}
    settings: dict[str, Any] = {}  # the writer's own


def read_manifest(folder: Path) -> Manifest | None:
    """None if it is absent or damaged."""
    with suppress(OSError, ValueError):
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    return None


class OwnFiles:
    """The files that a folder is to hold. Make one with own_files().

    Attributes:
        settings: Stored in the manifest.
        spared: The names that weren't written, because somebody else's file has that name.
    """

    def __init__(self, folder: Path, before: Manifest, drafts: ExitStack) -> None:
        self.settings: dict[str, Any] = {}
        self.spared: list[str] = []
        self._folder, self._before, self._drafts = folder, before, drafts
        self._digests: dict[str, list[str]] = {}
        self._made: dict[str, FileGroup] = {}

    def write(self, name: str, content: str | bytes) -> None:
        """`name` is a path within the folder, with slashes."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        path, new = self._folder / name, hashlib.sha256(data).hexdigest()
        if not (path.is_file() and file_digest(path) == new):
            if (path.exists() or path.is_symlink()) and not self._is_ours(name):
                self.spared.append(name)
                return
            self._drafts.enter_context(atomic_file(path)).write_bytes(data)
        self._digests[name] = [new]

    def make(
        self, item: str, key: str, maker: Callable[[], Mapping[str, str | bytes]], again: bool = False
    ) -> list[str]:
        """Write what `maker` gives, unless this item's files for this key are there. Returns their names."""
        earlier = self._before.made.get(item)
        if not again and earlier and earlier.key == key and all(map(self._is_ours, earlier.names)):
            return self.keep(item)
        files = maker()
        for name, content in files.items():
            self.write(name, content)
        self._made[item] = FileGroup(key=key, names=list(files))
        return list(files)

    def keep(self, item: str) -> list[str]:
        """Leave an item's files as they are, if it has any. Returns their names."""
        if earlier := self._before.made.get(item):
            self._made[item] = earlier
            self._digests |= {name: self._before.digests.get(name, []) for name in earlier.names}
        return earlier.names if earlier else []

    def _is_ours(self, name: str) -> bool:
        path = self._folder / name
        if name not in self._before.digests or Path(name).is_absolute() or ".." in Path(name).parts:
            return False
        return path.is_file() and not path.is_symlink() and file_digest(path) in self._before.digests[name]

    def _commit(self) -> None:
        # First both versions are listed, so that being killed midway makes no file of ours a stranger.
        old = self._before.digests
        both = {name: [*old.get(name, []), *self._digests.get(name, [])] for name in old | self._digests}
        self._save(Manifest(digests=both))
        self._drafts.close()
        for name in filter(self._is_ours, old.keys() - self._digests.keys()):
            (self._folder / name).unlink()
            with suppress(OSError):  # at the first folder that isn't empty
                for parent in Path(name).parents[:-1]:
                    (self._folder / parent).rmdir()
        self._save(Manifest(digests=self._digests, made=self._made, settings=self.settings))

    def _save(self, manifest: Manifest) -> None:
        with atomic_file(self._folder / MANIFEST) as draft:
            draft.write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")


@contextmanager
def own_files(folder: Path, unlisted: Callable[[], Iterable[str]] = tuple) -> Iterator[OwnFiles]:
    """What the block wrote appears, and our other files go. If it doesn't finish, no file changes.

    `unlisted` names our files in a folder that has no manifest.
    """
    from filelock import FileLock

    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, and twinbench needs a folder there. Move it away.")
    lock = cache_dir() / "locks" / f"{digest(str(folder.resolve()))[:16]}.lock"
    with FileLock(lock), ExitStack() as drafts:
        before = read_manifest(folder) or Manifest(
            digests={name: [file_digest(folder / name)] for name in unlisted() if (folder / name).is_file()}
        )
        files = OwnFiles(folder, before, drafts)
        yield files
        files._commit()
