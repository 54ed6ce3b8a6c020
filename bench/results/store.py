"""The folder of results: a folder a run, written whole or not at all."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ValidationError

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_folder
from twinbench.results.record import FORMAT_VERSION, Result
from twinbench.tasks import get_task, task_names

if TYPE_CHECKING:
    import pandas as pd

RESULT_FILE = "result.json"
PREDICTIONS_FILE = "predictions.parquet"
EXAMPLES_FILE = "examples.json"


class DamagedResult(UserError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} can't be read ({' '.join(str(cause).split())}). Run it again.")


@dataclass(frozen=True)
class StoredRun:
    path: Path
    result: Result
    # Shipped with twinbench: a record alone, with neither predictions nor examples.
    published: bool = False

    @property
    def metrics(self) -> dict[str, float]:
        return self.result.metrics

    def predictions(self) -> pd.DataFrame:
        import pandas as pd

        try:
            return pd.read_parquet(self.path / PREDICTIONS_FILE)
        except (OSError, ValueError) as error:
            raise DamagedResult(self.path / PREDICTIONS_FILE, error) from error

    def examples(self) -> dict[str, Any]:
        """The corpus content that reports show. It is never logged or published."""
        return _read_object(self.path / EXAMPLES_FILE)


def write_run(
    path: Path, result: Result, predictions: pd.DataFrame, examples: Mapping[str, Any]
) -> StoredRun:
    with atomic_folder(path) as draft:
        predictions.to_parquet(draft / PREDICTIONS_FILE, index=False)
        (draft / EXAMPLES_FILE).write_text(json.dumps(examples), encoding="utf-8")
        (draft / RESULT_FILE).write_text(result.model_dump_json(), encoding="utf-8")
    return StoredRun(path, result)


def read_result(file: Path) -> Result:
    record = _read_object(file)
    version = record.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UserError(f"{file} has format version {version}, from a newer twinbench. Upgrade to read it.")
    try:
        result = Result.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        raise DamagedResult(file, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    if lack := _what_ranking_lacks(result):
        raise DamagedResult(file, lack)
    return result


def _what_ranking_lacks(result: Result) -> str | None:
    if result.task not in task_names() or result.split not in get_task(result.task).splits:
        return f"unknown task or split: {result.task}, {result.split}"
    task, groups = get_task(result.task), result.groups
    if task.main_metric not in result.metrics:
        return f"no {task.main_metric}"
    lengths = {len(groups.fold), len(groups.group), *map(len, groups.counts.values())}
    try:
        task.metrics_from_counts({name: np.ones(1) for name in groups.counts})
    except KeyError as error:
        return f"no counts of {error}"
    whole = len(lengths) == 1 and groups.group and set(groups.group) == set(range(len(set(groups.group))))
    return None if whole else "its counts by group are incomplete"


def read_run(path: Path) -> StoredRun:
    return StoredRun(path, read_result(path / RESULT_FILE))


def read_runs(out: Path) -> tuple[list[StoredRun], list[str]]:
    """The runs under `out`, oldest first, and a line for each that had to be passed over."""
    runs, problems = [], []
    for path in sorted(out.glob("[!.]*/")):
        if (path / RESULT_FILE).exists() or (path / PREDICTIONS_FILE).exists():
            try:
                runs.append(read_run(path))
            except UserError as error:
                problems.append(str(error))
    return sorted(runs, key=lambda run: run.result.created), problems


def _read_object(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise DamagedResult(file, error) from error
    if not isinstance(content, dict):
        raise DamagedResult(file, "not a JSON object")
    return content
