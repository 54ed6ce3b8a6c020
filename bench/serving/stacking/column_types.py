"""Parquet types for columns of text. A column gets one only if every cell reads back as the same text."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from twinbench.datasets.readers.arrow_text import column_text

_MOST_DIGITS = 38  # of a decimal


class ColumnType:
    """Narrows down the type of one column as its cells are seen."""

    def __init__(self) -> None:
        self._candidates: list[Any] | None = None  # None until a cell has text

    def see(self, cells: Any) -> None:
        """Take note of more cells: an Arrow array of text, in which empty ones are null."""
        if self._candidates == [] or cells.null_count == len(cells):
            return
        texts = cells.drop_null()
        if self._candidates is None:
            self._candidates = [each for each in _types_like(texts[0].as_py()) if _fits(texts[:1], each)]
        self._candidates = [each for each in self._candidates if _fits(texts, each)]

    @property
    def arrow_type(self) -> Any:
        """The first that fits all cells so far, or text."""
        return self._candidates[0] if self._candidates else pa.string()


def _types_like(text: str) -> list[Any]:
    types = [pa.int64(), pa.float64(), pa.bool_(), pa.date32(), pa.timestamp("us")]
    decimals = len(text.partition(".")[2])
    if 0 < decimals < _MOST_DIGITS:  # such as prices, whose last zeros a float would lose
        types.append(pa.decimal128(_MOST_DIGITS, decimals))
    return types


def _fits(texts: Any, arrow_type: Any) -> bool:
    try:
        values = texts.cast(arrow_type)
    except pa.ArrowInvalid:
        return False
    if pa.types.is_floating(arrow_type):
        # Programs that have only floats write 3 as 3.0.
        texts = pc.replace_substring_regex(texts, r"\.0$", "") if _has_whole_floats(texts) else texts
    return bool(pc.all(pc.equal(column_text(values), texts)).as_py())


def _has_whole_floats(texts: Any) -> bool:
    return bool(pc.any(pc.ends_with(texts, ".0")).as_py())
