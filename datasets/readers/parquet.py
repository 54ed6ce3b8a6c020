"""Parquet."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from twinbench.core.errors import UserError
from twinbench.core.problems import parsing, quoted
from twinbench.core.table import Table
from twinbench.datasets.readers.limits import MAX_UNPACKED_BYTES, check_cells, check_limit
from twinbench.datasets.readers.text import value_text
from twinbench.datasets.readers.tidy import tidy_tables

_BATCH_BYTES = 32 * 2**20
_BATCH_ROWS = 4096


def read_parquet(data: bytes) -> list[Table]:
    with parsing("Parquet"):
        return tidy_tables(_rows(pq.ParquetFile(pa.BufferReader(data))))


def _rows(file: Any) -> Iterator[tuple[str, ...]]:
    schema = file.schema_arrow
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    check_cells(sum(group.num_rows for group in groups) * len(schema))
    sizes = [group.total_byte_size for group in groups]
    check_limit(sum(sizes), MAX_UNPACKED_BYTES, "bytes once unpacked")
    for field in schema:
        if pa.types.is_nested(field.type):
            raise UserError(f"The column {quoted(field.name)} holds lists or records. Turn it into text.")

    header = _header(schema)
    yield tuple(header.values())
    # A value that is stored once may fill every row, so a row can be as large as its whole group.
    batch_rows = min(max(_BATCH_BYTES // max([1, *sizes]), 1), _BATCH_ROWS)
    for batch in file.iter_batches(batch_size=batch_rows, use_threads=False):
        yield from zip(*(_texts(batch.column(place)) for place in header), strict=True)


def _header(schema: Any) -> dict[int, str]:
    """By the column's place. An index that pandas saved is treated as in `table_from_frame`."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    header = {}
    for place, field in sorted(enumerate(schema), key=lambda each: each[1].name not in index):
        if not field.name.startswith("__index_level_"):
            header[place] = field.name
        elif not pa.types.is_integer(field.type):
            header[place] = ""
    return header


def _texts(column: Any) -> list[str]:
    if pa.types.is_float32(column.type):
        # By way of text, so that 0.1 doesn't become 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return [value_text(value) for value in column.to_pylist()]
