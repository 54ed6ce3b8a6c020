"""Which method an index uses, how it becomes a retriever, and how to tell that it has changed."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.plug_ins import is_built_in
from twinbench.core.record import Record
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.datasets.readers.files import SAMPLE_ROWS
from twinbench.methods.search.adapters import FIRST_STAGE, retriever_for
from twinbench.methods.search.expansion import Expansion, expanded
from twinbench.serving.model_folder import is_intact, read_model_record
from twinbench.serving.models import class_name, load_model, prepared_model, require_named
from twinbench.serving.stored_model import Model
from twinbench.tasks.search.contract import Retriever, checked_readings
from twinbench.tasks.search.table_retriever import TableRetriever
from twinbench.tasks.tables.contract import TableMethod

# Finding every table's neighbours takes time in the square of the lake's size. Beyond this, only on request.
MOST_TABLES_EXPANDED = 10_000


class Recipe(Record):
    """All that decides how an index reads its tables and answers."""

    method: str  # as `--method` takes it
    options: dict[str, Any] = Field(default_factory=dict)  # of an untrained method
    model: str | None = None  # the folder in the index that holds the fitted method
    trained: bool = False  # by the user, rather than on the indexed tables
    origin: str | None = None  # the folder that the model was copied from, as a URI
    # For a method that only scores pairs: what finds its candidates, and how many if not the boards' number.
    first_stage: str = FIRST_STAGE
    candidates: int | None = None
    max_rows: int | None = SAMPLE_ROWS
    # Whether the hits are expanded by neighbours. A method that has this option itself keeps it in `options`.
    expand: bool | Literal["if small"] = False

    def names(self, method: MethodReference | None) -> bool:
        """Whether `--method` is left out, or names this very method."""
        return method is None or class_name(registry.find_method(method).argument) == class_name(self.method)

    def load(self, index: Path, method: MethodReference | None, device: str) -> Model[Any]:
        """Load the method. A method from a user's file must be named again as `method`."""
        require_named(self.method, method, f"{index} was made")
        if not self.names(method):
            raise UserError(f"{index} was made with {self.method}. Correct --method, or leave it out.")
        if self.model is None:
            return prepared_model(method or self.method, self.options, device)
        folder = index / Path(self.model).name
        if not is_whole_model(folder):
            raise UserError(f"The model in {index} is damaged. `twinbench index` puts it right.")
        model: Model[Any] = load_model(folder, method, device)
        return model

    def retriever(self, model: Model[Any]) -> Retriever:
        """The retriever that the boards run for this method."""
        retriever = self._plain_retriever(model)
        if self.expand == "if small":
            return expanded(retriever, MOST_TABLES_EXPANDED)
        return expanded(retriever) if self.expand else retriever

    def _plain_retriever(self, model: Model[Any]) -> Retriever:
        if isinstance(model.method, Retriever):
            return model.method
        if not isinstance(model.method, TableMethod):
            raise model.wrong_use("tables")
        retriever = retriever_for(model.method, self.first_stage)
        if self.candidates and retriever.reranks:
            vars(retriever)["candidates"] = self.candidates
        return retriever

    def provenance(
        self, model: Model[Any], retriever: Retriever, method: MethodReference | None
    ) -> dict[str, str]:
        """What the readings, and a fit on the lake, depend on beside the recipe: versions, code, inputs."""
        cls, retriever = type(model.method), _unexpanded(retriever)
        provenance = {"version": str(cls.version)}
        if retriever.reranks and not isinstance(model.method, Retriever):
            provenance = {"first stage": str(registry.methods().load(self.first_stage).version)}
            # The index holds nothing of a pair scorer's, but for its fit on the lake.
            if self.trained or is_built_in(cls) or not learns_from_lake(retriever):
                return provenance
        if not (self.model and is_built_in(cls)):
            from twinbench.running.identity import code_of, declared_inputs

            provenance |= {
                f"input {name}": each for name, each in declared_inputs(cls, model.method.config).items()
            }
            if not is_built_in(cls) and getattr(sys.modules.get(cls.__module__), "__file__", None):
                # A class that the caller imported has another digest than the same one named by its file.
                provenance["class" if inspect.isclass(method) else "code"] = code_of(cls).digest
        return provenance

    def reader(self, index: Path, provenance: dict[str, str]) -> str:
        """A name under which readings can be kept."""
        fitted = read_model_record(index / self.model).model_dump() if self.model else None
        parts = [class_name(self.method), self.options, fitted, self.first_stage, provenance]
        return digest(*parts, *([self.expand] if self.expand else []))[:12]


def is_whole_model(folder: Path) -> bool:
    """Whether a folder holds a model whose files are as they were saved."""
    try:
        return is_intact(folder, read_model_record(folder))
    except UserError:
        return False


def learns_from_lake(retriever: Retriever) -> bool:
    """Whether the retriever's fit() does anything."""
    retriever = _unexpanded(retriever)
    if isinstance(retriever, TableRetriever) and type(retriever).fit is TableRetriever.fit:
        return type(retriever.method).fit is not TableMethod.fit
    return type(retriever).fit is not Retriever.fit


def _unexpanded(retriever: Retriever) -> Retriever:
    return retriever.base if isinstance(retriever, Expansion) else retriever


def still_reads(retriever: Retriever, tables: Sequence[Table], readings: Sequence[bytes]) -> bool:
    """Whether the retriever still gives these readings. This detects changes to its undeclared inputs."""
    return not tables or all(map(_alike, checked_readings(retriever, tables), readings))


def _alike(new: bytes, old: bytes) -> bool:
    """Whether two readings differ only by the rounding of float32s, which varies by processor and batch."""
    whole = len(old) // 4 * 4
    if new == old or len(new) != len(old) or new[whole:] != old[whole:]:
        return new == old
    differing = np.frombuffer(new[:whole], "<u4") != np.frombuffer(old[:whole], "<u4")
    first, second = (np.frombuffer(each[:whole], "<f4")[differing] for each in (new, old))
    with np.errstate(all="ignore"):
        # Small whole numbers, taken for floats, are all but zero: hence no fixed tolerance.
        return bool(
            np.abs(first - second).max() <= 1e-4 * np.abs(second).max() and np.abs(second).max() > 1e-12
        )
