"""pandas data frames."""

from typing import Any

import numpy as np
import pandas as pd

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.readers.limits import check_cells
from twinbench.datasets.readers.text import value_text
from twinbench.datasets.readers.tidy import tidy_tables


def table_from_frame(frame: pd.DataFrame, caption: str = "") -> Table:
    """A header row for each level of the columns. The index comes first, unless it only numbers the rows."""
    check_cells(frame.size)
    depth = frame.columns.nlevels
    columns = []
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if level.name is not None or not pd.api.types.is_integer_dtype(level):
            columns.append([level.name, *[None] * (depth - 1), *level.array])
    for name, column in frame.items():
        columns.append([*(name if depth > 1 else [name]), *column.array])
    tables = tidy_tables(
        zip(*([_text(value) for value in column] for column in columns), strict=True), caption
    )
    if not tables:
        raise UserError("The data frame has no cell with text. Give it at least one column.")
    return tables[0]


def _text(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    # By way of text, so that a 32-bit 0.1 doesn't become 0.10000000149.
    return value_text(float(str(value)) if isinstance(value, np.floating) else value)
