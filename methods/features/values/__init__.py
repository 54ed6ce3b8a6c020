"""Cells read as values: one spelling for each number, date and flag, whichever program wrote the table."""

from twinbench.methods.features.values.columns import (
    ColumnValues,
    Kind,
    Notation,
    read_column,
    read_columns,
    values_in,
)

__all__ = ["ColumnValues", "Kind", "Notation", "read_column", "read_columns", "values_in"]
