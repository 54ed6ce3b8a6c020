"""Sorts out damaged runs before anything is drawn, so that one can't spoil the report of the rest."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from twinbench.reports.views import VIEWS
from twinbench.results.record import Result
from twinbench.results.store import EXAMPLES_FILE, PREDICTIONS_FILE, RESULT_FILE, DamagedResult, StoredRun
from twinbench.tasks import get_task


def sound_runs(runs: Iterable[StoredRun]) -> tuple[list[StoredRun], list[str]]:
    """The runs that hold all that a report reads, and a line for each of the others."""
    sound, problems = [], []
    for run in runs:
        try:
            _check_record(run.result, run.path if run.published else run.path / RESULT_FILE)
            if not run.published:
                _check_files(run)
        except DamagedResult as error:
            problems.append(str(error))
        else:
            sound.append(run)
    return sound, problems


def _check_record(result: Result, file: Path) -> None:
    if result.task not in VIEWS or result.split not in get_task(result.task).splits:
        raise DamagedResult(file, f"task '{result.task}' with split '{result.split}' is unknown")
    parts = {"metrics": result.metrics, "curves": result.curves, "details": result.details}
    _check_shape(VIEWS[result.task].record, parts | {"audit": result.dataset.audit}, file)
    totals = {name: np.array([sum(column)], dtype=float) for name, column in result.groups.counts.items()}
    try:
        derived = get_task(result.task).metrics_from_counts(totals)
    except KeyError as error:
        raise DamagedResult(file, f"its counts by group lack {error}") from error
    # A list with nothing relevant has no NDCG, so a sound record may lack that.
    needed = [name for name in derived if not name.startswith("ndcg_")]
    if absent := [name for name in needed if name not in result.metrics]:
        raise DamagedResult(file, f"its metrics lack '{absent[0]}'")
    if absent := [name for name in result.metrics if name.startswith("ndcg_") and name not in derived]:
        raise DamagedResult(file, f"it has no counts by group for '{absent[0]}'")


def _check_files(run: StoredRun) -> None:
    view, predictions = VIEWS[run.result.task], run.predictions()
    if absent := [column for column in view.prediction_columns if column not in predictions]:
        raise DamagedResult(run.path / PREDICTIONS_FILE, f"it lacks the column '{absent[0]}'")
    if predictions.empty:
        raise DamagedResult(run.path / PREDICTIONS_FILE, "it has no rows")
    _check_shape(view.examples, run.examples(), run.path / EXAMPLES_FILE)


def _check_shape(shape: type[BaseModel], content: object, file: Path) -> None:
    try:
        shape.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise DamagedResult(file, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
