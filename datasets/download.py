"""A corpus's own files: from the mirror or from upstream, and used only once verified."""

import hashlib
import io
import lzma
import os
import pickle
import re
import tarfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file, cache_dir
from twinbench.core.hashing import digest, file_digest
from twinbench.core.progress import notice, progress_bar

CONNECT_SECONDS = 3
SILENCE_SECONDS = 30
ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1  # doubled at each attempt, unless the server names a time
LONGEST_WAIT_SECONDS = 120
_BUSY = (429, 500, 502, 503, 504)
# What reading a damaged archive raises.
DAMAGE = (OSError, EOFError, tarfile.TarError, lzma.LZMAError, zlib.error)


@dataclass(frozen=True)
class RemoteFile:
    """One file of a corpus: where it comes from, and the checksum that `measure` must give for it."""

    dataset: str
    name: str
    url: str
    checksum: str | None  # None where none is known: a download must then pass `measure` without an error
    measure: Callable[[Path], object] = file_digest
    other_names: tuple[str, ...] = ()  # of repackings that measure the same

    def matches(self, path: Path) -> bool:
        """Whether the file is this one, undamaged."""
        try:
            measured = self.measure(path)
        except PermissionError:
            raise
        except (*DAMAGE, UserError):
            return False
        return self.checksum in (None, measured)


def github_url(repository: str, commit: str, path: str) -> str:
    """The address of one file at one commit."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{path}"


def archive_members(archive: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each wanted file of a tar archive. Nothing is unpacked to disk."""
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and wanted(member.name) and (file := tar.extractfile(member)):
                yield member.name, file.read()


def repository_files(archive: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The wanted files of a GitHub archive, by their paths in the repository, in the archive's order."""
    for name, content in archive_members(archive, lambda name: wanted(name.partition("/")[2])):
        yield name.partition("/")[2], content


def repository_digest(archive: Path, wanted: Callable[[str], bool]) -> str:
    """Of the wanted files alone: GitHub's archives aren't the same byte for byte from day to day."""
    files = repository_files(archive, wanted)
    return digest(sorted((path, hashlib.sha256(content).hexdigest()) for path, content in files))


def github_archive(
    dataset: str, repository: str, commit: str, wanted: Callable[[str], bool], checksum: str
) -> RemoteFile:
    """A repository's archive, or an extract of it as NAME.tar.xz. `checksum` is its `repository_digest`."""
    name = repository.partition("/")[2]
    url = f"https://codeload.github.com/{repository}/tar.gz/{commit}"
    return RemoteFile(
        dataset,
        f"{name}.tar.gz",
        url,
        checksum,
        lambda path: repository_digest(path, wanted),
        (f"{name}.tar.xz",),
    )


def unpickle_plain(content: bytes, name: str) -> Any:
    """Lists, dicts, texts and numbers. A pickle that names any global is refused before it can run code."""

    class PlainUnpickler(pickle.Unpickler):
        def find_class(self, module: str, attribute: str) -> NoReturn:
            raise UserError(
                f"{name} holds code, not plain data. Replace it with a copy that holds only data."
            )

    return PlainUnpickler(io.BytesIO(content)).load()


def fetch(*sources: RemoteFile) -> list[Path]:
    """The verified files. With TWINBENCH_MIRROR set, nothing is downloaded."""
    mirror = os.environ.get("TWINBENCH_MIRROR")
    if mirror:
        return [_from_mirror(source, Path(mirror).expanduser()) for source in sources]
    return [_from_upstream(source, sources) for source in sources]


def _from_mirror(source: RemoteFile, mirror: Path) -> Path:
    path = _find(source, mirror)
    if path is None:
        raise UserError(
            f"TWINBENCH_MIRROR is set, but {mirror / source.dataset / source.name} is missing. "
            f"Save {source.url} there, or unset TWINBENCH_MIRROR to download it."
        )
    return _verified(source, path)


def _from_upstream(source: RemoteFile, needed: Sequence[RemoteFile]) -> Path:
    target = _folder() / source.dataset / source.name
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{source.name}.lock")):
        if path := _find(source, _folder()):
            return _verified(source, path)
        with atomic_file(target) as draft:
            failure = _download(source, draft)
            if failure is None and not source.matches(draft):
                failure = "it arrived damaged, or is not the expected file"
            if failure is not None:
                raise UserError(f"Could not download {source.name}: {failure}. {_by_hand(needed)}")
    return target


def _folder() -> Path:
    return cache_dir() / "downloads"


def _find(source: RemoteFile, root: Path) -> Path | None:
    paths = (root / source.dataset / name for name in (source.name, *source.other_names))
    return next((path for path in paths if path.is_file()), None)


def _verified(source: RemoteFile, path: Path) -> Path:
    # Without a checksum, reading the file twice would show nothing that its adapter won't find.
    if source.checksum is not None and not source.matches(path):
        raise UserError(f"{path} is damaged, or is not the expected file. Replace it with {source.url}")
    return path


def _by_hand(needed: Sequence[RemoteFile]) -> str:
    """Names every file still missing, so that one trip to another machine is enough."""
    missing = [source for source in needed if _find(source, _folder()) is None] or needed
    steps = (f"{source.url} as {_folder() / source.dataset / source.name}" for source in missing)
    return f"Try again, or save {' and '.join(steps)}"


def _download(source: RemoteFile, path: Path) -> str | None:
    """Why it failed, if it did."""
    import requests

    for attempt in range(1, ATTEMPTS + 1):
        answered = False
        try:
            with requests.get(
                source.url, stream=True, timeout=(CONNECT_SECONDS, SILENCE_SECONDS)
            ) as response:
                answered = True
                if response.ok:
                    _save(response, path, f"Downloading {source.name}")
                    return None
        except requests.RequestException as error:
            return "it was cut off" if answered else _why_unreachable(error)
        status = response.status_code
        failure = f"the {'proxy' if status == 407 else 'server'} answered {status}"
        if status not in _BUSY:
            return failure
        asked = _seconds_asked(response.headers.get("Retry-After"))
        seconds = asked or FIRST_WAIT_SECONDS * 2 ** (attempt - 1)
        if seconds > LONGEST_WAIT_SECONDS:
            return f"{failure}, and asks for a wait of {seconds / 60:.0f} minutes"
        if attempt < ATTEMPTS:
            notice(f"Downloading {source.name}: {failure}. Trying again in {seconds:.0f} s.")
            time.sleep(seconds)
    return f"{failure} (it is busy) on each of {ATTEMPTS} attempts"


def _save(response: Any, path: Path, description: str) -> None:
    length = response.headers.get("Content-Length", "")
    with (
        path.open("wb") as file,
        progress_bar(description, int(length) if length.isdigit() else None) as advance,
    ):
        for chunk in response.iter_content(2**16):
            advance(file.write(chunk))


def _seconds_asked(retry_after: str | None) -> float:
    """The header holds seconds or a date. 0 if it is absent or holds neither."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    try:
        return Retry().parse_retry_after(retry_after or "0")
    except InvalidHeader:
        return 0


def _why_unreachable(error: Exception) -> str:
    from requests import exceptions

    if isinstance(error, exceptions.ProxyError | exceptions.InvalidProxyURL) or "SOCKS" in str(error):
        # Not the error's own text, which may hold the proxy's password.
        refusal = re.search(r"Tunnel connection failed: (\d+)", str(error))
        cause = f"the proxy answered {refusal[1]}" if refusal else "the proxy can't be used"
        return f"{cause} (check HTTPS_PROXY, HTTP_PROXY and NO_PROXY)"
    if isinstance(error, exceptions.SSLError):
        if reason := re.search(r"certificate verify failed: ([\w -]+\w)", str(error)):
            cure = "behind a proxy that inspects traffic, set REQUESTS_CA_BUNDLE to its certificate"
            return f"the server's certificate isn't trusted ({reason[1]}; {cure})"
        return "no secure (TLS) connection could be made, although the server was reached"
    if isinstance(error, exceptions.TooManyRedirects):
        return "the server redirects without end"
    return "no network, or the server can't be reached"
