"""Parquet files, read in batches whose size is known beforehand."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from twinbench.core.problems import parsing
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.readers.arrow import TextBatches, text_batches, within_expansion
from twinbench.datasets.readers.confined import run_confined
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
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if any(_most_batch_bytes(group, file.schema) > limits.MAX_BATCH_MEMORY_BYTES for group in groups):
            advice = "for a few of its rows. Leave out their longest texts or lists."
            run_confined(_unpack_all, source, limits.MAX_BATCH_MEMORY_BYTES, advice)
        header, parts = text_batches(file.schema_arrow, _joined(_batches(file, stream)))
        yield TextBatches(header, within_expansion(parts, size, file.metadata.num_rows))


def _open(stream: BinaryIO, **options: Any) -> Any:
    # Spark's and Hive's timestamps overflow Arrow's default of nanoseconds after the year 2262.
    return pq.ParquetFile(
        stream, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us", **options
    )


def _most_batch_bytes(group: Any, schema: Any) -> int:
    """A batch is sized for the group's mean row, but all that is large may lie in a few of its rows."""
    most = 0
    for position in range(group.num_columns):
        chunk = group.column(position)
        list_items = chunk.num_values if schema.column(position).max_repetition_level else 0
        copies = 0  # of a text that is stored once, and may be nearly all of the chunk
        if chunk.physical_type == "BYTE_ARRAY" and "DELTA_BYTE_ARRAY" in chunk.encodings:
            copies = list_items or BATCH_BYTES // _LONG_TEXT_BYTES
        elif chunk.physical_type == "BYTE_ARRAY" and "." in chunk.path_in_schema:
            copies = chunk.num_values  # `_row_bytes` can't look into a nested column's dictionary
        most += chunk.total_uncompressed_size * (2 + copies) + CELL_BYTES * list_items
    return most


def _unpack_all(stream: BinaryIO) -> None:
    for _ in _batches(_open(stream), stream):
        pass


def _batches(file: Any, stream: BinaryIO) -> Iterator[Any]:
    for number in range(file.num_row_groups):
        if file.metadata.row_group(number).num_rows:
            rows = BATCH_BYTES // _row_bytes(file, stream, number) + 1
            yield from file.iter_batches(rows, [number], use_threads=False)


def _joined(batches: Iterator[Any]) -> Iterator[Any]:
    """Join short batches, since each costs time. Small row groups and cautious sizes both give those."""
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

    stored_once, unnested = [], set(file.schema_arrow.names)
    for chunk in (chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"):
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each text may repeat the whole of the one before
            row_bytes += min(chunk.total_uncompressed_size, _LONG_TEXT_BYTES)
        elif "DELTA_LENGTH_BYTE_ARRAY" not in chunk.encodings and chunk.path_in_schema in unnested:
            stored_once.append(chunk.path_in_schema)
    if stored_once:  # a text in a dictionary may fill every row
        probe = _open(stream, metadata=file.metadata, read_dictionary=stored_once)
        first_row = next(probe.iter_batches(1, [number], stored_once, use_threads=False))
        stored = [column.dictionary for column in first_row.columns if pa.types.is_dictionary(column.type)]
        row_bytes += sum(pc.max(pc.binary_length(texts)).as_py() or 0 for texts in stored)
    return row_bytes
