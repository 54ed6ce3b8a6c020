"""Looking a short table's rows up in a very long one, whose sample would hold hardly any of them."""

from __future__ import annotations

from dataclasses import replace

from twinbench.core.table import Table
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import one_table
from twinbench.serving.relations.explanation import Explanation, explain

# With this many of the short table's rows expected in the long one's sample, that sample will do.
_ENOUGH_WITNESSES = 500
_ROWS_LOOKED_UP = 5000


def explain_sources(
    sources: tuple[object, object], tables: tuple[Table, Table], encoding: str | None
) -> Explanation:
    """`explain` for `tables`, which were read from `sources`. A long one may be read a second time."""
    found = explain(*tables)
    sizes = [(table.row_count, len(table.header)) for table in tables]
    order = 1 if sizes[0] <= sizes[1] else -1
    (short, long), (_, source) = tables[::order], sources[::order]
    if not (long.sampled_from and short.body) or isinstance(source, Table) or found.relation == "duplicate":
        return found
    added = len(long.header) - len(short.header)
    constants = _own_constants(long, short) if added > 0 else _own_constants(short, long) if added else {}
    # A constant column shifts every row's hash alike, so the two samples have no row in common.
    witnesses = 0 if constants else short.row_count * len(long.body) / long.row_count
    if len(constants) != abs(added) or witnesses >= _ENOUGH_WITNESSES:
        return found
    from twinbench.datasets.sampling.hashes import sample_keys

    asked = Table("", (short.header, *dict.fromkeys(one_table(short, max_rows=_ROWS_LOOKED_UP).body)))
    # Rows are looked up by a hash of all their cells, in any order.
    as_in_long = (
        [*row, *constants.values()] if added > 0 else [c for at, c in enumerate(row) if at not in constants]
        for row in asked.body
    )
    with guessed_encodings():  # named at the first reading
        present = Table("", one_table(source, encoding=encoding, only=sample_keys(as_in_long)).rows)
    inner = explain(*(asked, present)[::order])
    if not inner.shared_rows:
        return found
    share = inner.shared_rows / (inner.left_rows, inner.right_rows)[::order][0]
    return replace(
        found,
        relation="unionable" if share < 1 or added < 0 else "contained" if order == 1 else "contains",
        columns=inner.columns,
        shared_rows=round(share * short.row_count),
        changed_rows=0,
        estimated=len(asked.body) < short.row_count,
    )


def _own_constants(wide: Table, narrow: Table) -> dict[int, str]:
    """By position: the value of each column that has only one, such as a source or a date of export."""
    columns = enumerate(zip(*wide.body, strict=True))
    return {at: cells[0] for at, cells in columns if len(set(cells)) == 1 and cells[0] not in narrow.body[0]}
