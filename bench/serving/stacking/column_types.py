"""Parquet types for columns of text. A column gets one only if every cell is kept as it is."""

from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from twinbench.datasets.readers.arrow_text import column_text
from twinbench.serving.stacking.buffer import Chunk

_MOST_DIGITS = 38  # of a decimal


def column_types(chunks: Callable[[], Iterable[Chunk]], targets: Iterable[int]) -> dict[int, Any]:
    """The type of each of these columns of the output. Each call of `chunks` gives all rows."""
    columns = unsettled = {target: _ColumnType() for target in targets}
    while unsettled:
        for chunk in chunks():
            for target in unsettled.keys() & chunk.columns.keys():
                unsettled[target].see(chunk.columns[target].texts)
        unsettled = {target: each.restarted() for target, each in unsettled.items() if not each.is_settled}
        columns = columns | unsettled
    return {target: each.arrow_type for target, each in columns.items()}


class _ColumnType:
    """Narrows down the type of one column. Only the best candidate is tried, since it usually stays.

    Attributes:
        is_settled: False if `arrow_type` took over from another, and wasn't tried on the texts before that.
    """

    def __init__(self, candidates: list[Any] | None = None) -> None:
        self._candidates = candidates  # None until a cell has text
        self._has_seen_text = False
        self.is_settled = True

    def see(self, texts: Any) -> None:
        """Take note of an Arrow array of more texts. Empty ones fit any type."""
        if self._candidates == []:
            return
        texts = texts.filter(has_text(texts))
        if not len(texts):
            return
        if self._candidates is None:
            self._candidates = [each for each in _types_like(texts[0].as_py()) if _fits(texts[:1], each)]
        while self._candidates and not _fits(texts, self._candidates[0]):
            self._candidates = self._candidates[1:]
            self.is_settled = not (self._candidates and self._has_seen_text)
        self._has_seen_text = True

    def restarted(self) -> "_ColumnType":
        """A new search for another pass over the column, with the candidates that are left."""
        return _ColumnType(self._candidates)

    @property
    def arrow_type(self) -> Any:
        """The best candidate, or text."""
        return self._candidates[0] if self._candidates else pa.string()


def has_text(texts: Any) -> Any:
    """Whether each text of an Arrow array isn't empty."""
    return pc.binary_length(texts).cast(pa.bool_())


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
