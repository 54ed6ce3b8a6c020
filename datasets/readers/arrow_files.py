"""Feather files, and files in either of Arrow's own formats."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from twinbench.core.errors import UserError
from twinbench.core.problems import parsing
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.readers.arrow import text_batches, within_expansion
from twinbench.datasets.readers.confined import run_confined
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import tidy_tables

_FRAME_MARKS = (0xFD2FB528, 0x184D2204)  # of zstd and LZ4
_BLOCK_BYTES = 2**22


def read_arrow_file(source: InputFile) -> list[Table]:
    """The file's table. One that pandas wrote reads as its data frame does."""
    with source.open() as file, parsing("Arrow"):
        size = file.seek(0, 2)
        # Some programs write a whole table as one batch. Mapping the file leaves that on the disk.
        stream = file if source.opener else pa.memory_map(str(source.path))
        if _unpacked_bytes(file) + size * (stream is file) > limits.MAX_BATCH_MEMORY_BYTES:
            advice = "for one record batch. Save it in smaller batches, or as Parquet."
            run_confined(_unpack_all, source, limits.MAX_BATCH_MEMORY_BYTES, advice)
        header, parts = text_batches(*_schema_and_batches(stream))
        return tidy_tables(within_expansion(parts, size), "", source.cap, header=header)


def _schema_and_batches(stream: Any) -> tuple[Any, Iterator[Any]]:
    stream.seek(0)
    start = stream.read(6)
    stream.seek(0)
    if start.startswith(b"FEA1"):
        raise UserError("A Feather file of version 1. Save it again in version 2, or as Parquet.")
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if start == b"ARROW1":
        reader = pa.ipc.open_file(stream, options=options)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    reader = pa.ipc.open_stream(stream, options=options)
    return reader.schema, iter(reader)


def _unpacked_bytes(file: BinaryIO) -> float:
    """At least what the file's compressed buffers unpack to, which pyarrow tells only by unpacking them.

    In the format, each starts at a multiple of 8 bytes with that length, and then comes its codec's mark.
    """
    file.seek(0)
    total, last_word = 0.0, b""
    while block := file.read(_BLOCK_BYTES):
        words = np.frombuffer(last_word + block, "<i8", (len(last_word) + len(block)) // 8)
        lengths = words[:-1][np.isin(words[1:] & 0xFFFFFFFF, _FRAME_MARKS)]
        total += lengths.clip(0).sum(dtype=float)
        last_word = block[-8:]
    return total


def _unpack_all(file: BinaryIO) -> None:
    batches = _schema_and_batches(file)[1]
    while next(batches, None) is not None:  # a loop's variable would hold one batch beside the next
        pass
