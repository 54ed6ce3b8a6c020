"""What differs between a table and its near copy or its subset."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.problems import quoted
from twinbench.core.table import Table
from twinbench.core.wording import counted, first_few
from twinbench.methods.features.values import read_column
from twinbench.serving.relations.explanation import DifferenceKind, Example, TableDifference
from twinbench.serving.relations.grids import Grid
from twinbench.serving.relations.row_comparison import RowComparison, RowPairs

Names: TypeAlias = tuple[str, str]  # what a description calls the two tables

_EXAMPLES_KEPT, _EXAMPLES_TOLD = 10, 3


def differences(rows: RowComparison, names: Names) -> list[TableDifference]:
    """All that differs between the tables. The differences that matter most come first."""
    left, right = rows.grids
    if not (left.is_complete and right.is_complete):
        unseen = TableDifference("unseen", 0, "only samples of the rows were compared, and others may differ")
        return [unseen, *_formatting(rows), *layout_differences(left, right, rows.pairs, names)]
    found = [*_cells(rows), *_rows(rows, names), *_formatting(rows)]
    found += layout_differences(left, right, rows.pairs, names)
    reordered = {
        "rows": not rows.is_in_order,
        "columns": list(rows.pairs.values()) != sorted(rows.pairs.values()),
    }
    if parts := [part for part, differs in reordered.items() if differs]:
        found.append(TableDifference("order", len(parts), f"the {' and '.join(parts)} are in another order"))
    return found


def caption_differences(left: Table, right: Table) -> list[TableDifference]:
    """A difference if the captions differ. A CSV file's caption is the notes above its header."""
    if left.caption == right.caption:
        return []
    example = Example(left.caption, right.caption)
    return [TableDifference("caption", 1, f"the captions or notes differ ({_change(example)})", [example])]


def layout_differences(
    left: Grid, right: Grid, pairs: dict[int, int], names: Names
) -> Iterator[TableDifference]:
    """The differences in the captions and the headers, and the columns that only one table has."""
    yield from caption_differences(left.table, right.table)
    renamed = [
        Example(left.header[i], right.header[j])
        for i, j in pairs.items()
        if left.header[i] != right.header[j]
    ]
    if not (left.has_header and right.has_header):
        yield TableDifference("headers", len(pairs), f"{names[left.has_header]} has no header")
    elif renamed:
        changes = [f"{quoted(each.left or '')} is {quoted(each.right or '')}" for each in renamed]
        told = first_few(changes, _EXAMPLES_TOLD)
        text = f"{counted(len(renamed), 'header differs', 'headers differ')}: {told}"
        yield TableDifference("headers", len(renamed), text, renamed[:_EXAMPLES_KEPT])

    for side, (grid, matched) in enumerate([(left, set(pairs)), (right, set(pairs.values()))]):
        own = [header for column, header in enumerate(grid.header) if column not in matched]
        told_own = list(map(quoted, own))
        if grid.positions.start > (right, left)[side].positions.start:
            own, told_own = [grid.table.header[0], *own], ["row numbers", *told_own]
        if own:
            text = f"{names[side]} has {counted(len(own), 'column')} that {names[1 - side]} lacks"
            examples = [Example(None, each) if side else Example(each) for each in own[:_EXAMPLES_KEPT]]
            kind: DifferenceKind = "right_columns" if side else "left_columns"
            yield TableDifference(kind, len(own), f"{text}: {first_few(told_own, _EXAMPLES_TOLD)}", examples)
    if left.positions.start and right.positions.start:
        yield TableDifference("unseen", 0, "the row numbers in the first column weren't compared")


def own_rows(count: int, side: int, names: Names, examples: Sequence[Example] = ()) -> TableDifference:
    """The rows that only the left (0) or the right (1) table has."""
    text = f"{names[side]} has {counted(count, 'row')} that {names[1 - side]} lacks"
    return TableDifference("right_rows" if side else "left_rows", count, text, list(examples))


def _cells(rows: RowComparison) -> Iterator[TableDifference]:
    edited = rows.edited
    places = np.argwhere(edited.unequal)
    if not len(places):
        return
    examples = [_example(rows, edited, pair, column) for pair, column in places[:_EXAMPLES_KEPT].tolist()]
    told = []
    for (pair, _), each in zip(places[:_EXAMPLES_TOLD].tolist(), examples, strict=False):
        row = f"in row {each.left_row}" if rows.key is None else f"for {quoted(edited.left[rows.key][pair])}"
        told.append(f"{quoted(each.column or '')} {row} ({_change(each)})")
    count = edited.scaled(len(places))
    text = f"{counted(count, 'cell differs', 'cells differ')} in {counted(edited.count, 'row')}"
    about = "about " if edited.is_partial else ""
    yield TableDifference(
        "cells", count, f"{about}{text}: {first_few(told, _EXAMPLES_TOLD, count)}", examples
    )


def _rows(rows: RowComparison, names: Names) -> Iterator[TableDifference]:
    for side, edited in enumerate([rows.edited.left_rows, rows.edited.right_rows]):
        unshared = rows.unshared(side)
        if count := len(unshared) - rows.edited.count:
            first = np.setdiff1d(unshared, edited)[:_EXAMPLES_KEPT]
            yield own_rows(count, side, names, _whole_rows(rows, side, first))


def _whole_rows(rows: RowComparison, side: int, positions: Ints) -> list[Example]:
    texts = map(", ".join, zip(*rows.text(side, positions), strict=True))
    return [
        Example(right=text, right_row=row + 1) if side else Example(left=text, left_row=row + 1)
        for row, text in zip(positions.tolist(), texts, strict=True)
    ]


def _formatting(rows: RowComparison) -> Iterator[TableDifference]:
    """A difference for each column in which equal values are written differently."""
    for column in range(len(rows.pairs)):
        count, examples = 0, []
        for pairs in (rows.reformatted, rows.edited):
            texts = enumerate(zip(pairs.left[column], pairs.right[column], strict=True))
            found = [pair for pair, (one, other) in texts if one != other and not pairs.unequal[pair, column]]
            count += pairs.scaled(len(found))
            examples += [_example(rows, pairs, pair, column) for pair in found[:_EXAMPLES_KEPT]]
        if examples:
            causes = Counter(_cause(each.left or "", each.right or "") for each in examples)
            first = examples[0]
            text = f"{quoted(first.column or '')} differs in {' and '.join(causes)}"
            about = "about " if rows.reformatted.is_partial or rows.edited.is_partial else ""
            text += f", in {about}{counted(count, 'cell')} ({_change(first)})"
            yield TableDifference("formatting", count, text, examples[:_EXAMPLES_KEPT])


def _cause(left: str, right: str) -> str:
    """Why two cells of equal value are unequal text."""
    if left.casefold().split() == right.casefold().split():
        return "case or spacing"
    if left.isdecimal() and right.isdecimal():
        return "leading zeros"
    kind = read_column([left, right]).kind
    if kind == "flag" and any(map(str.isalpha, left + right)):
        return "how true and false are spelt"
    if kind == "empty":
        return "how missing values are spelt"
    if kind == "date":
        return "date format or time zone"
    with suppress(ValueError):
        if float(left) != float(right) and math.isclose(float(left), float(right), rel_tol=1e-3):
            return "rounding"
    return "number format"


def _example(rows: RowComparison, pairs: RowPairs, pair: int, column: int) -> Example:
    left, right = rows.grids
    return Example(
        pairs.left[column][pair],
        pairs.right[column][pair],
        left.header[list(rows.pairs)[column]],
        int(pairs.left_rows[pair]) + 1 if left.is_complete else None,
        int(pairs.right_rows[pair]) + 1 if right.is_complete else None,
    )


def _change(example: Example) -> str:
    return f"{quoted(example.left or '')} against {quoted(example.right or '')}"
