"""A model of tables: it scores two, and gives a verdict where it has a threshold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from twinbench.core.table import Table
from twinbench.serving.stored_model import Model
from twinbench.tasks.tables.contract import TableMethod

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Comparison:
    score: float
    similar: bool | None  # None where the model is untrained, and so has no threshold
    threshold: float | None


@dataclass(frozen=True)
class TableModel(Model[TableMethod]):
    subject = "tables"
    command = "compare"

    def compare(
        self, first: Table | pd.DataFrame, second: Table | pd.DataFrame, *, encoding: str | None = None
    ) -> Comparison:
        score = float(self.method.score([(as_table(first), as_table(second))])[0])
        threshold = self.record.threshold
        return Comparison(score, None if threshold is None else score > threshold, threshold)


def as_table(table: Table | pd.DataFrame) -> Table:
    from twinbench.datasets.readers.frame import table_from_frame

    return table if isinstance(table, Table) else table_from_frame(table)
