"""A fitted method with its threshold: trained, saved, loaded and used."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from twinbench.core import registry, state
from twinbench.core.contracts import Context, Method
from twinbench.core.errors import UserError
from twinbench.core.files import atomic_folder
from twinbench.core.hashing import file_digest
from twinbench.core.options import build_config, config_class
from twinbench.core.record import Record
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.running.machine import resolve_device
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod
from twinbench.tasks.tables.contract import TableMethod

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
MODEL_FILE, KNOWN_FILE = "model.json", "known.json"
_FILES = {MODEL_FILE, KNOWN_FILE, state.VALUES_FILE, state.ARRAYS_FILE, state.OBJECTS_FILE}


class ModelRecord(Record):
    format_version: int = FORMAT_VERSION
    twinbench: str
    method: str  # as `--method` takes it
    config: dict[str, Any]
    seed: int
    threshold: float | None  # for patterns β; None if untrained, or if nothing is rejected
    dataset: str | None = None
    fingerprint: str | None = None
    constituents: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)  # SHA-256 by name


@dataclass(frozen=True)
class Comparison:
    score: float
    similar: bool | None  # None where the model is untrained, and so has no threshold
    threshold: float | None


@dataclass(frozen=True)
class Answer:
    accepted: bool
    pattern: dict[str, str] | None  # by constituent; None if rejected
    nearest: str | None
    distance: float | None
    threshold: float | None


@dataclass(frozen=True)
class Model:
    record: ModelRecord
    method: Method
    known: list[Any]  # a pattern model's pool, as (text, pattern)

    @property
    def table_method(self) -> TableMethod:
        if not isinstance(self.method, TableMethod):
            raise UserError(
                f"'{self.record.method}' is a model of questions, not of tables. Use `twinbench match`."
            )
        return self.method

    def compare(self, first: Table | pd.DataFrame, second: Table | pd.DataFrame) -> Comparison:
        score, threshold = (
            float(self.table_method.score([(as_table(first), as_table(second))])[0]),
            self.record.threshold,
        )
        return Comparison(score, None if threshold is None else score > threshold, threshold)

    def match(self, question: str) -> Answer:
        if not isinstance(self.method, PatternMethod):
            raise UserError(
                f"'{self.record.method}' is a model of tables, not of questions. Use `twinbench compare`."
            )
        matches, beta = self.method.match([question]), self.record.threshold
        if matches.nearest[0] == NO_MATCH:
            return Answer(False, None, None, None, beta)
        (text, pattern), distance = self.known[matches.nearest[0]], float(matches.distance[0])
        accepted = distance < (math.inf if beta is None else beta)
        named = dict(zip(self.record.constituents, pattern, strict=True))
        return Answer(accepted, named if accepted else None, text, distance, beta)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        require_room_for_model(Path(folder), overwrite)
        with atomic_folder(Path(folder)) as draft:
            state.write_state(self.method.state(), draft)
            (draft / KNOWN_FILE).write_text(json.dumps(self.known), encoding="utf-8")
            record = self.record.model_copy(update={"files": _digests(draft)})
            (draft / MODEL_FILE).write_text(record.model_dump_json(indent=2), encoding="utf-8")


def as_table(table: Table | pd.DataFrame) -> Table:
    from twinbench.datasets.readers.frame import table_from_frame

    return table if isinstance(table, Table) else table_from_frame(table)


def require_room_for_model(folder: Path, overwrite: bool) -> None:
    present = {file.name for file in folder.iterdir()} if folder.exists() else set()
    if present and not (MODEL_FILE in present and present <= _FILES):
        raise UserError(f"{folder} holds files that aren't a model's. Name a new folder for --model.")
    if present and not overwrite:
        raise UserError(f"{folder} already holds a model. Name a new folder, or replace it with --force.")


def untrained_model(device: str = "cpu") -> Model:
    """`minilm`, which needs no training. It has no threshold."""
    cls = registry.find_method("minilm").cls
    config = config_class(cls)()
    record = ModelRecord(
        twinbench=metadata.version("twinbench"),
        method="minilm",
        config=config.model_dump(mode="json"),
        seed=0,
        threshold=None,
    )
    return Model(record, cls.create(config, _use_context(0, device)), [])


def load_model(folder: str | Path, method: MethodReference | None = None, device: str = "cpu") -> Model:
    """Runs no code that the folder holds or names: a method in a file must be given as `method`."""
    folder = Path(folder)
    record = read_model_record(folder)
    if record.files != _digests(folder):
        raise UserError(
            f"The files in {folder} aren't those that were saved. Copy the model again, or train it again."
        )
    if method is None and ".py:" in record.method:
        raise UserError(
            f"{folder} was trained with {record.method}, and loading a model runs no code by itself. "
            "If you trust that file, name it with --method."
        )
    found = registry.find_method(method or record.method)
    if found.argument.rpartition(":")[2] != record.method.rpartition(":")[2]:
        raise UserError(f"{folder} was trained with {record.method}, not {found.name}. Correct --method.")
    fitted = found.cls(
        build_config(config_class(found.cls), record.config), _use_context(record.seed, device)
    )
    fitted.restore(state.read_state(folder))
    return Model(record, fitted, json.loads((folder / KNOWN_FILE).read_bytes()))


def read_model_record(folder: Path) -> ModelRecord:
    try:
        content = json.loads((folder / MODEL_FILE).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"The model in {folder} is from a newer twinbench. Upgrade to load it.")
        return ModelRecord.model_validate(content)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{folder} holds no readable {MODEL_FILE}. Make a model with `twinbench train`."
        ) from error


def _use_context(seed: int, device: str) -> Context:
    # What users compare or index is theirs: it isn't left in the shared cache.
    return Context(seed=seed, device=resolve_device(device), use_cache=False)


def _digests(folder: Path) -> dict[str, str]:
    return {
        name: file_digest(folder / name) for name in sorted(_FILES - {MODEL_FILE}) if (folder / name).exists()
    }
