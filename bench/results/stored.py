"""Reading a folder of results, alone or among the published ones."""

from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.progress import notice
from twinbench.results.boards import Board, build_boards
from twinbench.results.store import StoredRun, read_runs


def stored_runs(out: str | Path = "results") -> list[StoredRun]:
    """Oldest first. A damaged one is named on standard error, and passed over."""
    return _read_aloud(Path(out))[0]


def require_runs(out: Path) -> tuple[list[StoredRun], list[str]]:
    """At least one run, and the lines for those passed over."""
    runs, problems = _read_aloud(out)
    if not runs:
        raise UserError(
            f"There are no results in {out}. Make some with `twinbench run`, or give another --out."
        )
    return runs, problems


def load_boards(out: str | Path = "results", published: bool = False) -> list[Board]:
    if not published:
        return build_boards(require_runs(Path(out))[0])
    from twinbench.reports.publish import published_runs

    return build_boards([*stored_runs(out), *published_runs()])


def _read_aloud(out: Path) -> tuple[list[StoredRun], list[str]]:
    runs, problems = read_runs(out)
    for problem in problems:
        notice(f"Passed over: {problem}")
    return runs, problems
