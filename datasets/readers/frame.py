"""pandas data frames, whose columns are typed."""

from typing import Any

import numpy as np
import pyarrow as pa

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.arrow_text import column_text, text_table
from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.readers.tidy import tidy_tables
from twinbench.datasets.sampling.batches import text_array

BATCH_BYTES = 2**23  # of typed values that are turned into text at once
CELL_BYTES = 32  # what any cell is taken to need besides, as text


def table_from_frame(frame: Any, caption: str = "", *, max_rows: int | None = None) -> Table:
    """The table that a pandas data frame holds, of any size.

    Args:
        frame: Each level of its columns gives a header row. Its index comes first, unless that is an unnamed
            one of integers.
        caption: The table's title.
        max_rows: As in `read_tables`.

    Returns:
        The table, with every value as text. A frame without any raises `UserError`.
    """
    return read_frame(frame, Cap(max_rows), caption)


def read_frame(frame: Any, cap: Cap, caption: str = "") -> Table:
    """As `table_from_frame`, for the rows that `cap` keeps."""
    some_rows = frame.iloc[:: len(frame) // 100 + 1]
    row_bytes = int(some_rows.memory_usage(deep=True).sum()) // min(len(frame) + 1, 100)
    step = BATCH_BYTES // (row_bytes + CELL_BYTES * frame.shape[1] + 1) + 1
    parts = (frame_text(frame.iloc[start : start + step]) for start in range(0, len(frame), step))
    if frame.shape[1] and (tables := tidy_tables(parts, caption, cap, header=frame_header(frame))):
        return tables[0]
    raise UserError("The data frame has no cell with text. Give it at least one column.")


def frame_header(frame: Any) -> list[list[str]]:
    """A row for each level of its columns. The first also names the index."""
    levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
    names = [_series_text(level).to_pylist() for level in levels]
    corner = [value_text(level.name) for level in _index_levels(frame)]
    return [(corner if depth == 0 else [""] * len(corner)) + row for depth, row in enumerate(names)]


def frame_text(frame: Any) -> Any:
    """Its rows, as an Arrow table of text."""
    columns = [*_index_levels(frame), *(column for _, column in frame.items())]
    return text_table(list(map(_series_text, columns)))


def _index_levels(frame: Any) -> list[Any]:
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    return [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]


def _series_text(values: Any) -> Any:
    dtype = str(values.dtype)
    is_arrow_list = dtype.endswith(">[pyarrow]")
    if values.dtype.kind not in "iufbMU" and dtype not in ("string", "str") and not is_arrow_list:
        return text_array(map(_object_text, values.array, values.isna()))
    dense = values.array.to_dense() if "Sparse" in dtype else values
    return column_text(pa.chunked_array(pa.array(dense, from_pandas=True)).combine_chunks())


def _object_text(value: Any, is_missing: bool) -> str:
    if isinstance(value, np.floating):
        value = float(str(value))  # or a 32-bit 0.1 would become 0.10000000149
    return "" if is_missing else value_text(value)
