"""Cutting a grid down to the columns between its first and its last cell with text."""

from collections.abc import Iterable, Sequence

from twinbench.datasets import limits


def filled_columns(rows: Sequence[Sequence[str]], also_filled: Iterable[int] = ()) -> range:
    """From the first column with text to the last. `also_filled` are those that have it in other rows."""
    filled = set(also_filled)
    for row in rows:
        if 0 not in filled or len(row) - 1 not in filled:  # or else it can't widen the range
            filled.update(position for position, cell in enumerate(row) if cell)
    return range(min(filled), max(filled) + 1) if filled else range(0)


def cropped(rows: Sequence[Sequence[str]], columns: range) -> tuple[tuple[str, ...], ...]:
    """The rows in just these columns. Short ones are padded."""
    if columns.start == 0 and set(map(len, rows)) == {columns.stop}:
        return tuple(map(tuple, rows))
    limits.check_size((len(rows) - 1) * len(columns) // 2)  # only padding can go so far
    padding = ("",) * columns.stop
    return tuple((*row, *padding)[columns.start : columns.stop] for row in rows)
