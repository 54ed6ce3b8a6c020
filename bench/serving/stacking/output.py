"""The stacked file: where it may go, and writing it in bounded memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file
from twinbench.core.spill import Spill
from twinbench.core.table import Table
from twinbench.datasets.sampling.batches import take, text_array
from twinbench.datasets.sampling.spool import all_rows
from twinbench.serving.stacking.column_types import ColumnType

EXTENSIONS = (".csv", ".parquet")
_ROW_GROUP_BYTES = 2**26


def require_safe(to: Path, inputs: Sequence[Path], labels: Collection[str], replace: bool) -> None:
    """Refuse to write over an input, into one, or over a file that isn't an earlier stack of these tables."""
    if to.suffix.lower() not in EXTENSIONS:
        raise UserError(f"{to}: `stack` writes CSV or Parquet. End the name in {' or '.join(EXTENSIONS)}.")
    for path in filter(Path.exists, inputs):
        if to.exists() and to.samefile(path):
            raise UserError(f"{to} is one of the inputs, which are never overwritten. Name another --to.")
        if any(folder.exists() and folder.samefile(path) for folder in to.resolve().parents):
            raise UserError(f"{to} would become part of the input {path}. Name a --to outside it.")
    if to.exists() and not to.is_file():
        raise UserError(f"{to} is not a plain file. Name a file for --to.")
    if to.exists() and not replace and _first_source(to) not in labels:
        raise UserError(
            f"{to} exists, and isn't a stack of these tables. Name a new file, or give --replace."
        )


def _first_source(file: Path) -> str | None:
    """The last cell of the first row, which in a stacked file names an input."""
    with suppress(pa.ArrowException, OSError, ValueError, StopIteration):
        if file.suffix.lower() == ".csv":
            options = pyarrow.csv.ParseOptions(newlines_in_values=True)
            batch = next(iter(pyarrow.csv.open_csv(file, parse_options=options)))
        else:
            import pyarrow.parquet as pq

            batch = next(pq.ParquetFile(file).iter_batches(1))
        if batch.num_rows and batch.schema.names[-1].startswith("source"):
            return str(batch.columns[-1][0].as_py())
    return None


class StackedRows:
    """Rows wait in a temporary file beside the output, until all columns and their types are known.

    Attributes:
        formulas: How many cells so far begin with `=`.
    """

    def __init__(self, to: Path) -> None:
        self._to = to
        self._is_parquet = to.suffix.lower() == ".parquet"
        self._waiting: Spill[tuple[str, int, dict[int, Any]]] = Spill(to.parent)
        self._types: defaultdict[int, ColumnType] = defaultdict(ColumnType)
        self.formulas = 0

    def add(self, table: Table, label: str, targets: Sequence[int | None]) -> None:
        """Add every row of a table, each column under its target."""
        self._to.parent.mkdir(parents=True, exist_ok=True)
        for part in all_rows(table):
            columns = {}
            for target, column in zip(targets, part.columns, strict=True):
                if target is not None:
                    columns[target] = cells = _with_nulls(column.combine_chunks())
                    if self._is_parquet:
                        self._types[target].see(cells)
                    else:
                        self.formulas += pc.starts_with(cells, "=").true_count
            self._waiting.append((label, part.num_rows, columns))

    def write(self, names: Sequence[str], source_name: str) -> None:
        """Write the output, whole or not at all. The column that names each row's table comes last."""
        fields = [(name, self._types[target].arrow_type) for target, name in enumerate(names)]
        schema = pa.schema([*fields, (source_name, pa.string())])
        with atomic_file(self._to) as draft, draft.open("wb") as file:
            if self._is_parquet:
                _write_parquet(self._batches(schema), schema, file)
                return
            with pyarrow.csv.CSVWriter(file, schema) as writer:
                for batch in self._batches(schema):
                    writer.write_batch(batch)

    def _batches(self, schema: Any) -> Iterator[Any]:
        for label, height, columns in self._waiting:
            arrays = [
                columns[target].cast(arrow_type) if target in columns else pa.nulls(height, arrow_type)
                for target, arrow_type in enumerate(schema.types[:-1])
            ]
            sources = take(text_array([label]), np.zeros(height, np.int64))
            yield pa.RecordBatch.from_arrays([*arrays, sources], schema=schema)


def _with_nulls(texts: Any) -> Any:
    has_text = pc.binary_length(texts).cast(pa.bool_())
    return pc.if_else(has_text, texts, pa.nulls(len(texts), pa.string())) if has_text.false_count else texts


def _write_parquet(batches: Iterator[Any], schema: Any, file: Any) -> None:
    """Small batches are joined, since each write makes a row group."""
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, schema) as writer:
        group, size = [], 0
        for batch in batches:
            group.append(batch)
            size += batch.nbytes
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
