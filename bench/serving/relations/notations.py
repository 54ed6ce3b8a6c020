"""Reading two matching columns alike, where each alone would be read in its own way."""

from __future__ import annotations

from collections.abc import Sequence

from twinbench.core.row_hash import Hashes
from twinbench.methods.features.values import ColumnValues, Notation, values_in
from twinbench.serving.relations.grids import Grid, hashed


def agreed_notations(left: Grid, right: Grid, pairs: dict[int, int]) -> tuple[list[Notation], list[Notation]]:
    """For each table, the notation of each of its paired columns, in the order of `pairs`."""
    return (
        [_beside(left.columns[i], left.read[i], right.read[j]) for i, j in pairs.items()],
        [_beside(right.columns[j], right.read[j], left.read[i]) for i, j in pairs.items()],
    )


def hashed_values(grid: Grid, columns: Sequence[int], notations: Sequence[Notation]) -> Hashes:
    """The hashes of the values of some of a grid's columns, each read in its notation: (rows, columns)."""
    hashes = grid.values[:, list(columns)]
    for at, (column, notation) in enumerate(zip(columns, notations, strict=True)):
        if notation != grid.read[column].notation:
            hashes[:, [at]] = hashed([values_in(grid.columns[column], notation)])
    return hashes


def format_signature(grid: Grid, column: int) -> str:
    """A text that is equal for columns that write their values alike, so that equal values are equal text."""
    kind, values, notation = grid.read[column]
    cells = dict(zip(grid.columns[column], values, strict=True))
    missing = sorted(cell for cell, value in cells.items() if cell and not value)
    if kind == "text":
        text = "".join(cells)
        return repr((kind, missing, text.isupper(), text.islower()))
    unplain = [cell for cell, value in cells.items() if value and cell != value]
    marks = sorted(set("".join(unplain)).difference("0123456789-"))
    offsets = {cell[-6:] for cell in unplain if kind == "date" and ":" in cell and cell[-6:-5] in ("+", "-")}
    return repr((kind, missing, notation, bool(unplain), marks, sorted(offsets)))


def _beside(cells: Sequence[str], own: ColumnValues, other: ColumnValues) -> Notation:
    """A column's notation, adjusted by what its match in the other table shows."""
    notation = own.notation
    if notation.flags and other.kind != "flag":  # in an extract of women, F doesn't mean false
        notation = notation._replace(flags=False)
    if other.notation.currency not in ("", notation.currency):  # five dollars aren't five euros
        notation = notation._replace(currency="")
    if own.kind == other.kind == "date" and notation.day_first is None:
        known = set(other.values)
        readings = [notation._replace(day_first=order) for order in (None, True, False)]
        if not known.issuperset(own.values):
            notation = max(readings, key=lambda each: len(known.intersection(values_in(cells, each))))
    return notation
