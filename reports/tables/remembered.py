"""The last ranking of a user's results among the published ones, kept until either of them changes."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from twinbench.core.files import atomic_file, cache_dir
from twinbench.core.hashing import digest
from twinbench.results.store import RESULT_FILE, StoredRun

_RANKING_PACKAGES = ("core", "tasks", "results", "reports")


def remembered_ranking(
    form: str, own: Sequence[StoredRun], published: Path, rank: Callable[[], bytes]
) -> bytes:
    """What `rank` returns. It is called only if a run, a published file or the code has changed.

    The cache holds one file for each folder of results and each `form`, so it doesn't grow with the runs.
    """
    folders = sorted({str(run.path.parent.absolute()) for run in own})
    file = cache_dir() / "rankings" / digest(form, folders)[:24]
    key = _key(own, published)
    with suppress(OSError):
        seal, _, ranking = file.read_bytes().partition(b"\n")
        if seal == _seal(key, ranking):
            return ranking

    ranking = rank()
    with suppress(OSError):  # a cache that can't be written only costs time
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(file) as draft:
            draft.write_bytes(_seal(key, ranking) + b"\n" + ranking)
    return ranking


def _key(own: Sequence[StoredRun], published: Path) -> str:
    files = [run.path / RESULT_FILE for run in own]
    files += [file for file in published.rglob("*") if file.suffix in (".json", ".toml")]
    for package in _RANKING_PACKAGES:
        files += Path(import_module(f"twinbench.{package}").__path__[0]).rglob("*.py")
    return digest([(run.result.id, run.last_wanted.isoformat()) for run in own], _stamps(files))


def _stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    stats = ((str(file), file.stat()) for file in files)
    return sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)


def _seal(key: str, ranking: bytes) -> bytes:
    """It covers the ranking too, so that a damaged file is made again."""
    return digest(key, hashlib.sha256(ranking).hexdigest()).encode()
