"""Parquet types for columns of text. A column gets one only if every cell is kept as it is."""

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
        if self.arrow_type == pa.date32() and _fits(texts, pa.date32()):
            return  # dates also fit the only other candidate, a time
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
    # Arrow's own spelling settles most cells, and is quick.
    differs = pc.not_equal(values.cast(pa.string()), texts)
    if not differs.true_count:
        return True
    texts, values = texts.filter(differs), values.filter(differs)
    if pa.types.is_floating(arrow_type):  # programs that have only floats write 3 as 3.0
        texts = pc.replace_substring_regex(texts, r"\.0$", "")
        if values.cast(pa.string()).equals(texts):
            return True
    return bool(column_text(values).equals(texts))
