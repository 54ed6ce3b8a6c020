"""Sorts out damaged runs before anything is drawn, so that one can't spoil the report of the rest."""

from collections.abc import Iterable

from twinbench.results.store import DamagedResult, StoredRun


def sound_runs(runs: Iterable[StoredRun]) -> tuple[list[StoredRun], list[str]]:
    """The runs that hold all that a report reads, and a line for each of the others."""
    sound, problems = [], []
    for run in runs:
        try:
            if not run.published:
                run.check_files()
        except DamagedResult as error:
            problems.append(str(error))
        else:
            sound.append(run)
    return sound, problems
