"""Stored runs and boards as MLflow runs: an experiment a dataset, and nothing logged twice."""

import json
import re
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, Metric, Param

from twinbench.core.files import atomic_file
from twinbench.core.hashing import digest
from twinbench.core.options import option_text
from twinbench.results.boards import Board
from twinbench.results.record import Result
from twinbench.results.store import PREDICTIONS_FILE, RESULT_FILE, StoredRun
from twinbench.results.tracking.location import Location

_SLOT, _VERSION = "twinbench.slot", "twinbench.version"


@dataclass(frozen=True)
class Tracker:
    location: Location
    # These fill a folder with artifacts. They are handed in, so that the core needn't know the reports.
    draw_run: Callable[[StoredRun, Path], None]
    draw_board: Callable[[Board, Path], None]

    def log_run(self, run: StoredRun) -> bool:
        """Whether the store lacked it."""
        result = run.result

        def fill(client: Any, run_id: str, artifacts: Path) -> None:
            now = int(result.created.timestamp() * 1000)
            metrics = [Metric(_safe(name), value, now, step) for name, value, step in _metrics(result)]
            params = [
                Param(_safe(name), option_text(value)[:6000]) for name, value in _params(result).items()
            ]
            client.log_batch(run_id, metrics=metrics, params=params)
            source = json.dumps({"source": result.dataset.card.source})
            dataset = Dataset(result.dataset.name, result.dataset.fingerprint, "twinbench", source)
            client.log_inputs(run_id, [DatasetInput(dataset)])
            for name in (RESULT_FILE, PREDICTIONS_FILE):
                client.log_artifact(run_id, str(run.path / name))
            self.draw_run(run, artifacts)

        tags = {
            "twinbench.kind": "method",
            "twinbench.command": result.command(),
            "twinbench.latency_contended": option_text(result.latency_contended),
            "mlflow.note.content": result.method.description,
        }
        name = f"{result.method.label}, {result.split}, seed {result.seed}"
        return self._log(result.dataset.name, name, run.path.name, result.id, tags, fill)

    def log_comparison(self, board: Board) -> bool:
        def fill(client: Any, run_id: str, artifacts: Path) -> None:
            client.log_batch(
                run_id, params=[Param("split", board.split), Param("fingerprint", board.dataset.fingerprint)]
            )
            self.draw_board(board, artifacts)

        slot = f"{board.dataset.fingerprint} {board.split} {board.folds_digest}"
        version = digest(sorted(run.result.id for row in board.rows for run in row.runs))
        return self._log(
            board.dataset.name,
            f"comparison, {board.split}",
            slot,
            version,
            {"twinbench.kind": "comparison"},
            fill,
        )

    def _log(
        self,
        experiment: str,
        name: str,
        slot: str,
        version: str,
        tags: Mapping[str, str],
        fill: Callable[[Any, str, Path], None],
    ) -> bool:
        """A slot holds one run: a newer one sends the older, or a cut-off one, to MLflow's bin."""
        with self.location.client() as client:
            experiment_id, slot = self._experiment(client, experiment), digest(self._folder_id(), slot)
            if client.search_runs(
                [experiment_id], f"tags.`{_VERSION}` = '{version}' AND status = 'FINISHED'", max_results=1
            ):
                return False
            earlier = client.search_runs([experiment_id], f"tags.`{_SLOT}` = '{slot}'")
            tags = {key: value[:5000] for key, value in tags.items()} | {_SLOT: slot, _VERSION: version}
            run_id = client.create_run(experiment_id, tags=tags, run_name=name[:250]).info.run_id
            with tempfile.TemporaryDirectory() as artifacts:
                fill(client, run_id, Path(artifacts))
                client.log_artifacts(run_id, artifacts)
            client.set_terminated(run_id)
            for run in earlier:
                client.delete_run(run.info.run_id)
        return True

    def _experiment(self, client: Any, dataset: str) -> str:
        """A deleted experiment keeps its name, and stays deleted: the next is 'NAME (2)'."""
        for number in count(1):
            name = dataset if number == 1 else f"{dataset} ({number})"
            found = client.get_experiment_by_name(name)
            if found is None:
                tags = {
                    "mlflow.experimentKind": "custom_model_development"
                }  # opens on its runs, not on traces
                return str(client.create_experiment(name, self.location.artifact_location(name), tags))
            if found.lifecycle_stage == "active":
                break
        return str(found.experiment_id)

    def _folder_id(self) -> str:
        """Tells this folder's runs from a colleague's on a shared server, which are never replaced."""
        file = self.location.out / ".id"
        if not file.exists():
            with atomic_file(file) as draft:
                draft.write_text(uuid.uuid4().hex)
        return file.read_text()


def _safe(name: str) -> str:
    """One character that MLflow dislikes would cost the whole batch."""
    return re.sub(r"[^\w\- ]", "_", name)[:250]


def _params(result: Result) -> dict[str, object]:
    environment = result.environment
    return result.method.config | {
        "method": result.method.name,
        "dataset": result.dataset.name,
        "fingerprint": result.dataset.fingerprint,
        "split": result.split,
        "seed": result.seed,
        "code": result.method.code,
        "device": environment.device,
        "threads": environment.threads,
    }


def _metrics(result: Result) -> Iterator[tuple[str, float, int]]:
    """(name, value, step)"""
    yield from ((name, value, 0) for name, value in (result.metrics | dict(_numbers(result.details))).items())
    for index, fold in enumerate(result.folds):
        suffix = f"_fold_{index}" if len(result.folds) > 1 else ""
        if suffix:
            yield from ((f"fold_{name}", value, index) for name, value in fold.metrics.items())
        for epoch in fold.history:
            yield from (
                (f"{name}{suffix}", value, int(epoch["epoch"]))
                for name, value in epoch.items()
                if name != "epoch"
            )
    # Steps are whole numbers, so a curve is stepped by a hundred times its first column: β = 0.75 is step 75.
    for curve, columns in result.curves.items():
        (_, axis), *others = columns.items()
        for name, values in others:
            points = {round(100 * (x or 0)): y for x, y in zip(axis, values, strict=True) if y is not None}
            yield from ((f"{curve}_{name}", value, step) for step, value in points.items())


def _numbers(details: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in details.items():
        if isinstance(value, Mapping):
            yield from _numbers(value, f"{prefix}{name}_")
        else:
            yield prefix + name, value
