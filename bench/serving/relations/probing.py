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
    order = 1 if tables[0].row_count <= tables[1].row_count else -1
    (short, long), (_, source) = tables[::order], sources[::order]
    witnesses = short.row_count * len(long.body) / max(long.row_count, 1)
    if (
        not (long.sampled_from and 0 < witnesses < _ENOUGH_WITNESSES)
        or len(short.header) != len(long.header)  # rows are looked up by a hash of all their cells
        or isinstance(source, Table)
        or found.relation == "duplicate"
    ):
        return found
    from twinbench.datasets.sampling.hashes import row_hashes

    asked = Table("", (short.header, *dict.fromkeys(one_table(short, max_rows=_ROWS_LOOKED_UP).body)))
    with guessed_encodings():  # named at the first reading
        present = Table("", one_table(source, encoding=encoding, only=row_hashes(asked.body)).rows)
    inner = explain(*(asked, present)[::order])
    if not inner.shared_rows:
        return found
    share = inner.shared_rows / (inner.left_rows, inner.right_rows)[::order][0]
    return replace(
        found,
        relation="unionable" if share < 1 else "contained" if order == 1 else "contains",
        columns=inner.columns,
        shared_rows=round(share * short.row_count),
        changed_rows=0,
        estimated=len(asked.body) < short.row_count,
    )
