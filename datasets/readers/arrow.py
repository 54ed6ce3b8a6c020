"""Arrow's record batches, whether they come from a file, a database, Polars or Arrow itself."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.arrow_text import column_text, text_table
from twinbench.datasets.readers.frame import BATCH_BYTES, CELL_BYTES, frame_header, frame_text
from twinbench.datasets.readers.tidy import tidy_tables

_EVERY_ROW = Cap()
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


class TextBatches(NamedTuple):
    """The rows of a header, and the body as Arrow tables of text, which are made as they are asked for."""

    header: list[list[str]]
    parts: Iterator[Any]


def table_from_batches(
    batches: Iterable[Any], names: Sequence[str], cap: Cap = _EVERY_ROW, caption: str = ""
) -> Table:
    """The table that Arrow record batches hold. They are streamed, so there may be any number.

    Args:
        batches: Each has a column for each name. A column's type may differ between them.
        names: The header.
        cap: Which rows to keep.
        caption: The table's title.

    Returns:
        The table, with every value as text. One without any raises `UserError`.
    """
    parts = (_text_batch(piece) for batch in batches for piece in _pieces(batch))
    return _only_table(TextBatches([list(names)], parts), cap, caption)


def text_batches(schema: Any, batches: Iterable[Any]) -> TextBatches:
    """The text of batches that share one schema. What pandas wrote reads as its data frame does."""
    pieces = (piece for batch in batches for piece in _pieces(batch))
    if not _needs_pandas(schema):
        return TextBatches([schema.names], map(_text_batch, pieces))
    schema = _with_pandas_types(schema)
    header = frame_header(_to_frame(schema.empty_table(), 0))
    return TextBatches(header, _through_pandas(schema, pieces))


def read_arrow_stream(source: Any, cap: Cap) -> Table:
    """The table of any object that offers Arrow's stream interface, such as a Polars data frame."""
    try:
        reader = pa.RecordBatchReader.from_stream(source)
    except pa.ArrowInvalid as error:
        kind = type(source).__name__
        raise UserError(f"A {kind} isn't a table ({quoted(str(error))}). Give one with columns.") from error
    return _only_table(text_batches(reader.schema, reader), cap)


def within_expansion(parts: Iterable[Any], file_size: int, rows: int = 0) -> Iterator[Any]:
    """Refuse far more text than a file of this size holds. Knowing its `rows` foretells that early."""
    rows_read = unpacked = 0
    for part in parts:
        rows_read += part.num_rows
        unpacked += part.nbytes
        limits.check_expansion(max(unpacked, unpacked * rows // max(rows_read, 1)), file_size, parquet=True)
        yield part


def _pieces(batch: Any) -> Iterator[Any]:
    """Slices of a batch that each have little text, however unevenly that is spread among the rows."""
    if not (batch.num_rows and batch.num_columns):
        return
    size = sum(map(_text_bytes, batch.columns))
    if batch.num_rows == 1:
        limits.check_limit(size, limits.MAX_ROW_BYTES, "bytes in one row")
    if batch.num_rows == 1 or size <= 2 * BATCH_BYTES:
        yield batch
        return
    step = max(batch.num_rows * BATCH_BYTES // size, 1)
    for start in range(0, batch.num_rows, step):
        yield from _pieces(batch.slice(start, step))


def _text_bytes(values: Any) -> int:
    """Roughly what the values take as text. One that is stored once counts each time that it is used."""
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        return _text_bytes(values.storage)
    if pa.types.is_struct(kind):
        return sum(map(_text_bytes, values.flatten()))
    if pa.types.is_map(kind):
        values = values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
    if isinstance(values, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return CELL_BYTES * len(values) + _text_bytes(values.flatten())
    texts = values.dictionary if pa.types.is_dictionary(kind) else values
    if texts.type in (pa.string_view(), pa.binary_view()):
        texts = texts.cast(pa.large_binary())
    if texts.type not in _TEXT_TYPES and not pa.types.is_fixed_size_binary(texts.type):
        return CELL_BYTES * len(values)
    lengths = pc.binary_length(texts)
    used = lengths.take(values.indices) if pa.types.is_dictionary(kind) else lengths
    return CELL_BYTES * len(values) + int(pc.sum(used).as_py() or 0)


def _text_batch(batch: Any) -> Any:
    return text_table(list(map(column_text, batch.columns)))


def _only_table(text: TextBatches, cap: Cap, caption: str = "") -> Table:
    if tables := tidy_tables(text.parts, caption, cap, header=text.header):
        return tables[0]
    raise UserError("The table has no cell with text. Give it at least one column.")


def _needs_pandas(schema: Any) -> bool:
    """Whether pandas wrote more than plain columns. If not, no data frame need be made."""
    written = schema.pandas_metadata
    if written is None:
        return False
    has_index = any(not isinstance(index, dict) or index["name"] for index in written["index_columns"])
    own_types = ("period", "interval", "timedelta")
    has_own_types = any(str(column["numpy_type"]).startswith(own_types) for column in written["columns"])
    return has_index or has_own_types or len(written.get("column_indexes", ())) > 1


def _with_pandas_types(schema: Any) -> Any:
    """Arrow takes periods and intervals for plain numbers until pandas has handed it one of them."""
    import pandas as pd

    pa.array(pd.array([], dtype="period[D]"))
    return pa.ipc.read_schema(schema.serialize())


def _through_pandas(schema: Any, batches: Iterable[Any]) -> Iterator[Any]:
    first_row = 0
    for batch in batches:
        yield frame_text(_to_frame(batch.cast(schema), first_row))
        first_row += batch.num_rows


def _to_frame(batch: Any, first_row: int) -> Any:
    import pandas as pd

    def dtype_of(kind: Any) -> Any:
        if pa.types.is_nested(kind):  # NumPy would turn a list's integers into floats where one is missing
            return pd.ArrowDtype(kind)
        return kind.to_pandas_dtype() if isinstance(kind, pa.ExtensionType) else None

    frame = batch.to_pandas(integer_object_nulls=True, types_mapper=dtype_of)
    for index in batch.schema.pandas_metadata["index_columns"]:
        if isinstance(index, dict):  # evenly spaced integers are stored as their range
            start, step = index["start"] + first_row * index["step"], index["step"]
            frame.index = pd.RangeIndex(start, start + len(frame) * step, step, name=index["name"])
    return frame
