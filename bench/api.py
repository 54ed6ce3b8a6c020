"""The parts put together, for Python and for the command line."""

from __future__ import annotations

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from twinbench.core.errors import UserError
from twinbench.core.progress import notice, progress_bar
from twinbench.core.registry import DatasetReference, MethodReference
from twinbench.results.boards import Board, build_boards
from twinbench.results.store import StoredRun, read_runs
from twinbench.results.stored import require_runs
from twinbench.results.tracking.location import Location
from twinbench.running.plan import Request
from twinbench.running.requests import combine, with_options, with_seeds, without_repeats
from twinbench.running.runner import Settings, run_requests
from twinbench.suites import load_suite

if TYPE_CHECKING:
    from twinbench.results.tracking.tracker import Tracker

T = TypeVar("T")


class RunsFailed(Exception):
    """Raised once every run has had its turn. `finished` holds the others."""

    def __init__(self, finished: list[StoredRun], failures: list[tuple[Request, Exception]]) -> None:
        self.finished, self.failures = finished, failures
        lines = [f"{request}: {_describe(error)}" for request, error in failures]
        super().__init__(
            "\n".join([f"{len(failures)} of {len(failures) + len(finished)} runs failed:", *lines])
        )


def run(
    method: MethodReference | Sequence[MethodReference] = (),
    dataset: DatasetReference | Sequence[DatasetReference] = (),
    *,
    split: str | None = None,
    options: Mapping[str, object] | None = None,
    seed: int | Sequence[int] = (),
    suite: str | Path | None = None,
    out: str | Path = "results",
    settings: Settings | None = None,
) -> list[StoredRun]:
    """Run each method on each dataset of its task, or a suite. Store the results and log them to MLflow."""
    methods: list[MethodReference] = _listed(method)
    datasets: list[DatasetReference] = _listed(dataset)
    if suite and (methods or datasets):
        raise UserError("Give either --suite, or --method with --dataset, not both.")
    if bool(methods) != bool(datasets):
        raise UserError("--method and --dataset go together. `twinbench list` shows both kinds.")
    requests = combine(methods, datasets, split) if methods else load_suite(str(suite or "demo"))
    requests = with_options([replace(each, split=split or each.split) for each in requests], options or {})
    requests = with_seeds(requests, _listed(seed)) if _listed(seed) else without_repeats(requests)
    logbook = Logbook(Path(out))
    outcomes = run_requests(requests, Path(out), settings or Settings(), logbook.add)
    finished = [outcome for outcome in outcomes if isinstance(outcome, StoredRun)]
    logbook.compare(finished)
    failures = [
        (request, each)
        for request, each in zip(requests, outcomes, strict=True)
        if isinstance(each, Exception)
    ]
    if failures and not finished and len({str(error) for _, error in failures}) == 1:
        raise failures[0][1]
    if failures:
        raise RunsFailed(finished, failures)
    return finished


def sync(out: str | Path = "results", tracking_uri: str | None = None) -> int:
    """Log the stored results that the MLflow store lacks, and return how many those were."""
    runs, _ = require_runs(Path(out))
    logbook = Logbook(Path(out), tracking_uri, strict=True)
    with progress_bar("logging to MLflow", len(runs)) as advance:
        for each in runs:
            logbook.add(each)
            advance()
    logbook.compare(runs)
    return logbook.added


class Logbook:
    """Logs to MLflow. Unless strict, a store that fails costs one notice, and no result."""

    def __init__(self, out: Path, uri: str | None = None, strict: bool = False) -> None:
        self.location, self.strict = Location.of(out, uri), strict
        self.added, self.failed = 0, False

    def add(self, run: StoredRun) -> None:
        try:
            run.predictions()
        except UserError as error:
            notice(f"Passed over: {error}")
        else:
            self.added += self._log(run)

    def compare(self, runs: Sequence[StoredRun]) -> None:
        """Log the boards that these runs stand on."""
        corpora = {(run.result.dataset.fingerprint, run.result.split) for run in runs}
        stored, _ = read_runs(self.location.out)
        for board in build_boards(
            r for r in stored if (r.result.dataset.fingerprint, r.result.split) in corpora
        ):
            if len(board.rows) > 1:
                self._log(board)

    def _log(self, item: StoredRun | Board) -> bool:
        if self.failed:
            return False
        try:
            return (
                self._tracker.log_run(item)
                if isinstance(item, StoredRun)
                else self._tracker.log_comparison(item)
            )
        except UserError as error:
            notice(f"Not logged to MLflow: {error}")
        except Exception as error:  # MLflow, its database drivers and its artifact stores share no error type
            self.failed = True
            detail = self.location.redact(f"{type(error).__name__}: {error}")[:200]
            cause = f"Can't log to MLflow at {self.location} ({detail})."
            if self.strict:
                raise UserError(f"{cause} Check the address, and that the server is up.") from error
            notice(f"{cause} The results are stored, and `twinbench sync` logs them later.")
        return False

    @cached_property
    def _tracker(self) -> Tracker:
        from twinbench.reports.artifacts import write_board_artifacts, write_run_artifacts
        from twinbench.results.tracking.tracker import Tracker

        return Tracker(self.location, write_run_artifacts, write_board_artifacts)


def _listed(value: T | Sequence[T]) -> list[T]:
    return cast(list[T], list(value) if isinstance(value, list | tuple | range) else [value])


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else "".join(traceback.format_exception(error)).rstrip()
