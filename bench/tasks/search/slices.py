"""Labelled pairs from a lake alone: two slices of one table are similar, and slices of two tables are not."""

import random
from collections.abc import Sequence

import numpy as np

from twinbench.core.errors import UserError
from twinbench.core.sequences import sample
from twinbench.core.table import Table
from twinbench.tasks.tables.contract import LabelledPairs, TableMethod

# These bound the cost of fitting, whatever the lake's size.
MOST_TABLES_TO_LEARN_FROM = 500
MOST_TABLES_TO_COUNT = 2_000
MOST_ROWS = 50  # of a slice
VALIDATION_SHARE = 0.15


def training_pairs(lake: Sequence[Table], method: type[TableMethod]) -> tuple[LabelledPairs, LabelledPairs]:
    """The arguments of the method's fit(). They are the same for every seed.

    A method that reads no labels gets a wider sample, with each table's first rows as they are, since it
    wants the lake's statistics.
    """
    if not method.learns_from_labels:
        heads = [
            Table(each.caption, each.rows[: MOST_ROWS + 1]) for each in sample(lake, MOST_TABLES_TO_COUNT)
        ]
        return _pairs([(head, head) for head in heads]), _pairs([])
    halves = [two_slices(table) for table in sample(lake, MOST_TABLES_TO_LEARN_FROM)]
    if len(halves) < 4:
        raise UserError(
            f"{method.__name__} learns from slices of a lake's tables, and needs at least four different "
            f"tables, not {len(halves)}. Add tables, or choose a method that needs no training."
        )
    held_out = 0 if method.cheap_to_fit else max(2, round(VALIDATION_SHARE * len(halves)))
    return _pairs(halves[held_out:]), _pairs(halves[:held_out])


def two_slices(table: Table) -> tuple[Table, Table]:
    """Two parts with no data row in common, unless there is only one, and each with columns of its own."""
    generator = random.Random(table.digest)
    rows = generator.sample(table.body, min(len(table.body), 2 * MOST_ROWS))
    first, second = (rows[::2], rows[1::2]) if len(rows) > 1 else (rows, rows)
    # Were captions always equal, a learner would read nothing else.
    words = table.caption.split()
    captions = [" ".join(word for word in words if generator.random() < 0.5) for _ in range(2)]
    return (
        some_columns(Table(captions[0], (table.header, *first)), generator),
        some_columns(Table(captions[1], (table.header, *second)), generator),
    )


def some_columns(table: Table, generator: random.Random) -> Table:
    """The table with half to all of its columns, in another order. It keeps at least two if it has two."""
    width = len(table.header)
    kept = generator.sample(range(width), generator.randint(max(min(width, 2), (width + 1) // 2), width))
    return Table(table.caption, tuple(tuple(row[column] for column in kept) for row in table.rows))


def _pairs(halves: Sequence[tuple[Table, Table]]) -> LabelledPairs:
    """A table's two halves are similar. Its first half and the next table's second are dissimilar."""
    apart = [(halves[turn - 1][0], second) for turn, (_, second) in enumerate(halves) if len(halves) > 1]
    return LabelledPairs([*halves, *apart], np.arange(len(halves) + len(apart)) < len(halves))
