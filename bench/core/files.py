"""Where things are cached, and writes that are whole or absent."""

import os
import re
import shutil
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import psutil

from twinbench.core.hashing import digest

COMPRESSED_EXTENSIONS = (".gz", ".bz2", ".xz", ".zst", ".zstd")
# A draft's name says who writes it, so that one whose writer was killed can be told from one in use.
_DRAFT = re.compile(r"\.partial-(?P<host>[0-9a-f]{8})-(?P<process>\d+)-[0-9a-f]{8}-.*")


def cache_dir() -> Path:
    """For downloads, prepared corpora and embeddings: `TWINBENCH_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("TWINBENCH_CACHE") or platformdirs.user_cache_dir("twinbench")).expanduser()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `path` only if the block finishes."""
    draft = _draft(path.parent, path.name)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. Its entries appear in `path` only if the block finishes.

    A `path` that doesn't exist appears whole. One that does stays the same folder, since it may be somebody's
    working directory: entries of the same names are replaced, and no other is touched.
    """
    path = path.resolve()
    draft = _draft(path if path.is_dir() else path.parent, path.name)
    draft.mkdir()
    try:
        yield draft
        if path.is_dir():
            _move_entries(draft, path)
        else:
            draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def is_draft(path: Path) -> bool:
    """Whether it is an unfinished write of ours, and so no reason to call its folder occupied."""
    return bool(_DRAFT.fullmatch(path.name))


def sweep_drafts(folder: Path) -> None:
    """Delete the unfinished writes in a folder whose writers, on this machine, are gone."""
    for entry in folder.glob(".partial-*"):
        draft = _DRAFT.fullmatch(entry.name)
        if draft and draft["host"] == _host() and not psutil.pid_exists(int(draft["process"])):
            with suppress(OSError):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def _draft(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    sweep_drafts(folder)
    # The end of the name keeps the extension, which some writers go by.
    return folder / f".partial-{_host()}-{os.getpid()}-{uuid.uuid4().hex[:8]}-{name[-60:]}"


def _host() -> str:
    return digest(socket.gethostname())[:8]


def _move_entries(draft: Path, folder: Path) -> None:
    """Renames alone, which need no space: a full disk has failed before this."""
    entries, replaced = list(draft.iterdir()), draft / f"old-{uuid.uuid4().hex}"
    replaced.mkdir()
    for entry in entries:
        if (target := folder / entry.name).is_dir():
            target.rename(replaced / entry.name)
        entry.replace(target)
