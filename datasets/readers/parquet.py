"""Parquet files, read in batches whose size is known beforehand."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from twinbench.core.problems import parsing
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.readers.arrow import TextBatches, longest_stored_once, text_batches, within_expansion
from twinbench.datasets.readers.frame import BATCH_BYTES, CELL_BYTES
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import tidy_tables

_LONG_TEXT_BYTES = 2**14  # allowed for a text whose length nothing tells


def read_parquet(source: InputFile) -> list[Table]:
    """The file's table. One that pandas wrote reads as its data frame does."""
    with open_parquet(source) as (header, parts):
        return tidy_tables(parts, "", source.cap, header=header)


@contextmanager
def open_parquet(source: InputFile) -> Iterator[TextBatches]:
    """Yield the file's header and rows. Inside the block, a damaged file raises `UserError`."""
    with source.open() as stream, parsing("Parquet"):
        size = stream.seek(0, 2)
        file = _open(stream)
        header, parts = text_batches(file.schema_arrow, _joined(_batches(file, stream)))
        yield TextBatches(header, within_expansion(parts, size, file.metadata.num_rows))


def _open(stream: BinaryIO, **options: Any) -> Any:
    # Spark's and Hive's timestamps overflow Arrow's default of nanoseconds after the year 2262.
    return pq.ParquetFile(
        stream, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us", **options
    )


def _batches(file: Any, stream: BinaryIO) -> Iterator[Any]:
    for number in range(file.num_row_groups):
        if file.metadata.row_group(number).num_rows:
            rows = BATCH_BYTES // _row_bytes(file, stream, number) + 1
            yield from file.iter_batches(rows, [number], use_threads=False)


def _joined(batches: Iterator[Any]) -> Iterator[Any]:
    """Caution, or a small row group, makes short batches, and each batch costs time."""
    held: list[Any] = []
    size = 0
    for batch in batches:
        held.append(batch)
        size += batch.get_total_buffer_size() + CELL_BYTES * batch.num_rows * batch.num_columns
        has_dictionaries = any(map(pa.types.is_dictionary, batch.schema.types))  # they may not fit together
        if size > BATCH_BYTES // 2 or has_dictionaries:
            yield pa.concat_batches(held) if len(held) > 1 else batch
            held, size = [], 0
    if held:
        yield pa.concat_batches(held)


def _row_bytes(file: Any, stream: BinaryIO, number: int) -> int:
    """What a row of this group may take once it is read. That can be far more than it takes in the file."""
    group = file.metadata.row_group(number)
    chunks = [group.column(position) for position in range(group.num_columns)]
    values = sum(chunk.num_values for chunk in chunks)  # each item of a list counts
    row_bytes: int = (group.total_byte_size + CELL_BYTES * values) // group.num_rows + 1
    limits.check_limit(row_bytes, limits.MAX_LINE_BYTES, "bytes in one row")

    stored_once, unnested = [], set(file.schema_arrow.names)
    for chunk in (chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"):
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each text may repeat the whole of the one before
            row_bytes += min(chunk.total_uncompressed_size, _LONG_TEXT_BYTES)
        elif "DELTA_LENGTH_BYTE_ARRAY" not in chunk.encodings and chunk.path_in_schema in unnested:
            stored_once.append(chunk.path_in_schema)
    if stored_once:  # a text in a dictionary may fill every row
        probe = _open(stream, metadata=file.metadata, read_dictionary=stored_once)
        first_row = next(probe.iter_batches(1, [number], stored_once, use_threads=False))
        row_bytes += longest_stored_once(first_row)
    return row_bytes
