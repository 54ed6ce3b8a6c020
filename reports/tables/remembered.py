"""The last ranking of a user's results among the published ones, kept until either of them changes."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from twinbench.core.files import cache_dir
from twinbench.core.hashing import digest
from twinbench.core.sealed import read_sealed, write_sealed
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
    key = _key(own, published).encode()
    with suppress(OSError):
        stored = read_sealed(file)
        if stored and stored.startswith(key):
            return stored.removeprefix(key)
    ranking = rank()
    with suppress(OSError):  # a cache that can't be written only costs time
        write_sealed(file, key + ranking)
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
