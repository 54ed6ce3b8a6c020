"""pandas data frames and Parquet files, whose columns are typed."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinbench.core.errors import UserError
from twinbench.core.problems import parsing
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import tidy_tables
from twinbench.datasets.sampling.batches import text_array

_BATCH_BYTES = 2**23
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())


def table_from_frame(
    frame: Any, caption: str = "", *, max_rows: int | None = None, only: Any = None
) -> Table:
    """The table that a pandas data frame holds, of any size.

    Args:
        frame: Each level of its columns gives a header row. Its index comes first, unless that is an unnamed
            one of integers.
        caption: The table's title.
        max_rows: As in `read_tables`.
        only: As in `one_table`.

    Returns:
        The table, with every value as text. A frame without any raises `UserError`.
    """
    size = int(frame.iloc[:: len(frame) // 100 + 1].memory_usage(deep=True).sum()) // min(len(frame) + 1, 100)
    step = _BATCH_BYTES // (size + 32 * frame.shape[1] + 1) + 1
    parts = (_texts(_columns(frame.iloc[start : start + step])) for start in range(0, len(frame), step))
    if frame.shape[1] and (tables := tidy_tables(parts, caption, Cap(max_rows, only), header=_header(frame))):
        return tables[0]
    raise UserError("The data frame has no cell with text. Give it at least one column.")


def read_parquet(source: InputFile) -> list[Table]:
    """The file's table. One that pandas wrote reads as its data frame does."""
    import pyarrow.parquet as pq

    with source.open() as stream, parsing("Parquet"):
        size, file = stream.seek(0, 2), pq.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)
        schema = file.schema_arrow
        # A value that is stored once may fill every row, so the longest of a group sets its batch size.
        texts = [each.path for each in file.schema if each.physical_type == "BYTE_ARRAY"]
        probe = pq.ParquetFile(stream, read_dictionary=texts, buffer_size=2**16, pre_buffer=False)

        def parts() -> Iterator[Any]:
            row = unpacked = 0
            for number in range(file.num_row_groups):
                group = file.metadata.row_group(number)
                first = next(probe.iter_batches(1, [number], use_threads=False), None)
                stored = [each.dictionary for each in (first or []) if pa.types.is_dictionary(each.type)]
                longest = sum(pc.max(pc.binary_length(_as_text(each))).as_py() or 0 for each in stored)
                row_bytes = longest + group.total_byte_size // (group.num_rows + 1) + 32 * len(schema)
                for batch in file.iter_batches(_BATCH_BYTES // row_bytes + 1, [number], use_threads=False):
                    yield (part := _texts(_columns(_to_frame(batch, row)) if from_pandas else batch.columns))
                    row, unpacked = row + batch.num_rows, unpacked + part.nbytes
                    limits.check_expansion(unpacked * file.metadata.num_rows // row, size, parquet=True)

        from_pandas = schema.pandas_metadata is not None
        header = _header(_to_frame(schema.empty_table(), 0)) if from_pandas else [schema.names]
        return tidy_tables(parts(), "", source.cap, header=header)


def _to_frame(batch: Any, row: int) -> Any:
    import pandas as pd

    frame = batch.to_pandas(integer_object_nulls=True)
    for index in batch.schema.pandas_metadata["index_columns"]:
        if isinstance(index, dict):  # evenly spaced integers are stored as their range
            start, step = index["start"] + row * index["step"], index["step"]
            frame.index = pd.RangeIndex(start, start + len(frame) * step, step, name=index["name"])
    return frame


def _index_levels(frame: Any) -> list[Any]:
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    return [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]


def _header(frame: Any) -> list[list[str]]:
    levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
    names = [_as_text(level).to_pylist() for level in levels]
    corner = [value_text(level.name) for level in _index_levels(frame)]
    return [(corner if depth == 0 else [""] * len(corner)) + row for depth, row in enumerate(names)]


def _columns(frame: Any) -> list[Any]:
    return [*_index_levels(frame), *(column for _, column in frame.items())]


def _texts(columns: Iterable[Any]) -> Any:
    texts = list(map(_as_text, columns))
    return pa.Table.from_arrays(texts, names=[""] * len(texts))


def _as_text(values: Any) -> Any:
    """What `value_text` would give for each of Arrow's or pandas' values, but by Arrow where it can."""
    if not isinstance(values, pa.Array):
        if values.dtype.kind not in "iufbMU" and str(values.dtype) not in ("string", "str"):
            return text_array(map(_object_text, values.array, values.isna()))
        dense = values.array.to_dense() if "Sparse" in str(values.dtype) else values
        values = pa.chunked_array(pa.array(dense, from_pandas=True)).combine_chunks()
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return _as_text(values.dictionary_decode())
    if types.is_floating(kind):  # Arrow and Python differ in when they write an exponent
        texts, sizes = values.cast(pa.string()), np.abs(values.to_numpy(zero_copy_only=False), dtype=float)
        odd = pa.array(~(((sizes >= 1e-4) & (sizes < 1e10)) | (sizes == 0)))
        written = (value_text(float(text or "nan")) for text in texts.filter(odd).to_pylist())
        return pc.replace_with_mask(texts, odd, text_array(written))
    if types.is_timestamp(kind) and kind.tz is None:
        texts = values.cast(pa.timestamp("us"), safe=False).cast(pa.string()).fill_null("")
        return pc.replace_substring(pc.replace_substring(texts, ".000000", ""), " 00:00:00", "")
    if types.is_boolean(kind):
        return pc.ascii_capitalize(values.cast(pa.string())).fill_null("")
    if types.is_integer(kind) or types.is_date(kind) or types.is_decimal(kind) or kind in _STRINGS:
        return values.cast(pa.string()).fill_null("")
    return text_array(map(value_text, values.to_pylist()))


def _object_text(value: Any, is_missing: bool) -> str:
    if isinstance(value, np.floating):
        value = float(str(value))  # or a 32-bit 0.1 would become 0.10000000149
    return "" if is_missing else value_text(list(value) if isinstance(value, np.ndarray) else value)
