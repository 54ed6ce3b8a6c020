"""Dictionary-encoded columns. Most repeat their cells, so each distinct text is hashed and read only once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinbench.core.arrays import Ints


class CodedColumn(Sequence[str]):
    """A column as its `texts`, and the position in them of each cell."""

    def __init__(self, texts: NDArray[np.object_], codes: Ints) -> None:
        self.texts, self.codes = texts, codes

    @classmethod
    def of(cls, texts: NDArray[np.object_], codes: Ints) -> CodedColumn:
        """The column with these codes. It keeps only the texts that one of its cells uses."""
        if not len(codes):
            return cls(texts[:0], codes)
        lowest = codes.min()
        is_used = np.bincount(codes - lowest) > 0
        return cls(texts[lowest + np.flatnonzero(is_used)], (np.cumsum(is_used) - 1)[codes - lowest])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Any:
        return self.texts[self.codes[rows]]

    def __iter__(self) -> Iterator[str]:
        cells: list[str] = self.texts[self.codes].tolist()
        return iter(cells)


def picked(column: Sequence[str], rows: Ints) -> Sequence[str]:
    """The cells at these positions."""
    if isinstance(column, CodedColumn):
        return CodedColumn.of(column.texts, column.codes[rows])
    return list(map(column.__getitem__, rows.tolist()))


def converted(column: Sequence[str], convert: Callable[[Sequence[str]], Sequence[str]]) -> Sequence[str]:
    """Apply `convert` to a column. It must treat each cell on its own, since it may see each text once."""
    if isinstance(column, CodedColumn):
        return CodedColumn(np.array(convert(column.texts.tolist()), object), column.codes)
    return convert(column)
