"""The parts put together to make results and log them, for Python and for the command line."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.perturbations import split_name
from twinbench.core.plug_ins import unload_plug_ins
from twinbench.core.progress import notice
from twinbench.core.registry import DatasetReference, MethodReference
from twinbench.reports.published.drift import tell_of_drift
from twinbench.results.boards import Board
from twinbench.results.store import StoredRun, require_runs

if TYPE_CHECKING:
    from twinbench.results.tracking.logbook import Logbook
    from twinbench.running.request import Request
    from twinbench.running.settings import Settings

T = TypeVar("T")


class RunsFailed(Exception):
    """Some runs failed. It is raised once every run has had its turn.

    Attributes:
        finished: The runs that succeeded.
        failures: Each other request, with its error.
    """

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
    model: str | Path | Sequence[str | Path] = (),
    split: str | None = None,
    perturb: str | Sequence[str] = (),
    options: Mapping[str, object] | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    seed: int | Sequence[int] = (),
    label: str | None = None,
    suite: str | Path | None = None,
    out: str | Path = "results",
    settings: Settings | None = None,
) -> list[StoredRun]:
    """Run each method on each dataset that it can serve, store the results, and log them to MLflow.

    Finished work is reused. With neither methods nor a suite, it runs the demo.

    Args:
        method: Registered names, `FILE.py:Class` texts, or classes.
        dataset: Registered names, folders, or `Dataset` objects.
        model: Folders of saved models, to score as they are, each with its own threshold. `method` then
            only names the class of one that was trained with a file of yours.
        split: Each task's default if None.
        perturb: Ways of changing every table, such as `no-captions`, or `all`. Each has a board of its own.
            The unchanged board is run too, since `load_robustness` measures each drop from it.
        options: Each goes to the methods that have it.
        sweep: Values by option: every combination is run. Unless the corpus is meant for development,
            that is tuning on test data, and the rows are marked.
        seed: One or several; 0 by default. It changes the model, never the folds.
        label: The name of one method's row.
        suite: `demo`, `paper`, `robustness`, `full` or a TOML file, instead of `method` and `dataset`.
        out: The folder of results.
        settings: Jobs, device and the like.

    Returns:
        A run for each combination, in the order asked for.

    Raises:
        UserError: A mistake that one line explains.
        RunsFailed: Only some runs failed, or they failed in different ways.
    """
    from twinbench.running import grid
    from twinbench.running.runner import run_requests
    from twinbench.running.settings import Settings
    from twinbench.suites import load_suite

    methods: list[MethodReference] = _listed(method)
    datasets: list[DatasetReference] = _listed(dataset)
    models: list[str | Path] = _listed(model)
    seeds, settings = _listed(seed), settings or Settings()
    chosen = "--model" if models else "--method"
    if suite and (methods or models or datasets):
        raise UserError(f"Give either --suite, or {chosen} with --dataset, not both.")
    if bool(methods or models) != bool(datasets):
        raise UserError(f"{chosen} and --dataset go together. `twinbench list` shows methods and datasets.")
    unload_plug_ins()
    if models:
        from twinbench.serving.transfer.requests import model_requests

        given = {**(options or {}), **(sweep or {})}
        requests = model_requests(models, methods, datasets, given, seeds, settings.device)
    else:
        requests = grid.combine(methods, datasets) if methods else load_suite(str(suite or "demo"))
    requests = grid.with_label([replace(each, split=split or each.split) for each in requests], label)
    requests = grid.with_perturbations(requests, _listed(perturb))
    requests = grid.with_options(requests, options or {}, sweep)
    requests = grid.with_seeds(requests, seeds) if seeds else grid.without_repeats(requests)
    book = logbook(out)
    needed = grid.with_unperturbed(requests)
    outcomes = run_requests(needed, Path(out), settings, book.add)
    finished = [outcome for outcome in outcomes[: len(requests)] if isinstance(outcome, StoredRun)]
    book.compare(outcome for outcome in outcomes if isinstance(outcome, StoredRun))
    _caution(finished)
    failures = [(r, each) for r, each in zip(needed, outcomes, strict=True) if isinstance(each, Exception)]
    if failures and not finished and len({str(error) for _, error in failures}) == 1:
        raise failures[0][1]
    if failures:
        raise RunsFailed(finished, failures)
    return finished


def evaluate(
    file: str | Path,
    dataset: DatasetReference,
    *,
    name: str | None = None,
    split: str | None = None,
    perturb: str | None = None,
    no_labels: bool = False,
    options: Mapping[str, object] | None = None,
    out: str | Path = "results",
    encoding: str | None = None,
) -> StoredRun:
    """Judge another program's predictions for what `export` wrote, and put them on the board.

    Args:
        file: Scores, matches or a TREC run, as the dataset's task takes them; or vectors, in an .npz.
        dataset: As given to `export`.
        name: On the board. The file's name by default.
        split: As given to `export`.
        perturb: As given to `export`.
        no_labels: The program learnt from no label, so a pair board's threshold is chosen on all the
            training pairs, as for any such method.
        options: For vectors: `metric` is cosine, dot or euclidean, and a lake also takes `expand`.
        out: The folder of results.
        encoding: Of your text files, where it shouldn't be guessed.

    Returns:
        The stored run. It has no latency.
    """
    from twinbench.running.external import evaluate_file

    name = name or Path(file).name
    stored = evaluate_file(Path(file), dataset, name, Path(out), split, encoding, perturb, no_labels, options)
    book = logbook(out)
    book.add(stored)
    book.compare([stored])
    return stored


def sync(
    out: str | Path = "results", tracking_uri: str | None = None, experiment_prefix: str | None = None
) -> int:
    """Log the stored results that the MLflow store lacks.

    Args:
        out: The folder of results.
        tracking_uri: Instead of `MLFLOW_TRACKING_URI`, or of the store under `out`.
        experiment_prefix: Goes before each experiment's name, instead of `TWINBENCH_EXPERIMENT_PREFIX`.

    Returns:
        How many runs were logged.
    """
    require_runs(out)
    book = logbook(out, tracking_uri, experiment_prefix, strict=True)
    book.sync()
    return book.added


def logbook(
    out: str | Path,
    tracking_uri: str | None = None,
    experiment_prefix: str | None = None,
    strict: bool = False,
) -> Logbook:
    """MLflow's view of a folder of results, with the reports' figures as its artifacts."""
    from twinbench.results.tracking.location import Location
    from twinbench.results.tracking.logbook import Logbook

    return Logbook(Location.of(Path(out), tracking_uri, experiment_prefix), _draw_run, _draw_board, strict)


def _caution(runs: Sequence[StoredRun]) -> None:
    """Say, once for each corpus, what would make its rows mislead."""
    tell_of_drift(runs)
    results = [run.result for run in runs]
    swept = [each.dataset.name for each in results if each.method.swept and not each.is_development]
    for dataset in dict.fromkeys(swept):
        development = f"{split_name(dataset)[0]}-dev"
        cure = development if development in registry.datasets().entries else "development data"
        notice(f"A sweep on {dataset} tunes on test data, so its rows are marked. Sweep on {cure}.")


def _draw_run(run: StoredRun, folder: Path) -> None:
    from twinbench.reports.artifacts import write_run_artifacts

    write_run_artifacts(run, folder)


def _draw_board(board: Board, folder: Path) -> None:
    from twinbench.reports.artifacts import write_board_artifacts

    write_board_artifacts(board, folder)


def _listed(value: T | Sequence[T]) -> list[T]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [value]


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else "".join(traceback.format_exception(error)).rstrip()
