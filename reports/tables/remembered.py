"""The last rankings of a user's results among the published ones, kept until either side changes."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from twinbench.core.files import cache_dir
from twinbench.core.hashing import digest
from twinbench.core.sealed import read_sealed, write_sealed
from twinbench.results.store import RESULT_FILE, StoredRun

_RANKING_PACKAGES = ("core", "tasks", "results", "reports")


def remembered_rankings(
    form: str,
    groups: Sequence[Sequence[StoredRun]],
    published: Path,
    rank: Callable[[Sequence[StoredRun]], str],
) -> list[str]:
    """What `rank` returns for each group of runs, which must not depend on the other groups.

    A group is ranked again only if one of its runs, a published file or the code has changed. The cache holds
    one file for each folder of results and each `form`, so it keeps nothing of earlier states.
    """
    folders = sorted({str(run.path.parent.absolute()) for runs in groups for run in runs})
    file = cache_dir() / "rankings" / digest(form, folders, "by group")[:24]
    stored: dict[str, str] = {}
    with suppress(OSError):
        stored = json.loads(read_sealed(file) or "{}")

    installation, rankings = _installation_stamp(published), {}
    for runs in groups:
        key = digest(installation, _runs_stamp(runs))
        rankings[key] = stored[key] if key in stored else rank(runs)
    if rankings != stored:
        with suppress(OSError):  # a cache that can't be written only costs time
            write_sealed(file, json.dumps(rankings).encode())
    return list(rankings.values())


def _installation_stamp(published: Path) -> str:
    files = [file for file in published.rglob("*") if file.suffix in (".json", ".toml")]
    for package in _RANKING_PACKAGES:
        files += _folder_of(package).rglob("*.py")
    return digest(_stamps([*files, _folder_of("methods") / "traits.py"]))


def _runs_stamp(runs: Sequence[StoredRun]) -> str:
    wanted = [(run.result.id, run.last_wanted.isoformat()) for run in runs]
    return digest(wanted, _stamps(run.path / RESULT_FILE for run in runs))


def _folder_of(package: str) -> Path:
    return Path(import_module(f"twinbench.{package}").__path__[0])


def _stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    stats = ((str(file), file.stat()) for file in files)
    return sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)
