"""The stacked file: where it may go, and writing it in bounded memory."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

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
from twinbench.serving.stacking.notations import Notations

EXTENSIONS = (".csv", ".parquet")
_ROW_GROUP_BYTES = 2**26
SOURCE_COLUMN = "source"
_SOURCE_NAME = re.compile(rf"{SOURCE_COLUMN}(_\d+)?")
_FORMULA_SIGNS = frozenset("=+-@")
# After the other signs, it takes a function's call or a link to a program to do any harm. So negative
# numbers, telephone numbers and @names stay as they are.
_FORMULA = r"(?s)^(?:=.|[-+@].*?(?:[A-Za-z]\w*\(|\|.*!))"


class _Part(NamedTuple):
    """Some rows of one table."""

    table: int
    height: int
    columns: dict[int, Any]  # by their place in the output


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
    if to.exists() and not replace and not _is_stack_of(to, labels):
        raise UserError(
            f"{to} exists, and has rows that aren't from these tables. Name a new file, or give --replace."
        )


def _is_stack_of(file: Path, labels: Collection[str]) -> bool:
    """Whether every row of a file says that it came from one of these tables, so that none would be lost."""
    sources: set[str] = set()
    with suppress(pa.ArrowException, OSError, ValueError):
        for batch in _batches_of(file):
            if not _SOURCE_NAME.fullmatch(batch.schema.names[-1]):
                return False
            sources.update(batch.columns[-1].unique().to_pylist())
            if not sources.issubset(labels):
                return False
        return bool(sources)
    return False


def _batches_of(file: Path) -> Iterator[Any]:
    """A CSV or Parquet file's last column, in batches."""
    if file.suffix.lower() == ".parquet":
        import pyarrow.parquet as pq

        with pq.ParquetFile(file) as parquet:
            yield from parquet.iter_batches(columns=parquet.schema_arrow.names[-1:])
        return
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    with pyarrow.csv.open_csv(file, parse_options=parsing) as reader:
        last = pyarrow.csv.ConvertOptions(include_columns=reader.schema.names[-1:])
    with pyarrow.csv.open_csv(file, parse_options=parsing, convert_options=last) as reader:
        yield from reader


class StackedRows:
    """Rows wait in a temporary file beside the output, until all columns and their types are known.

    Args:
        to: The output.
        notations: Of the tables, in the order in which they are added. Without them, no cell is changed.

    Attributes:
        formulas: How many cells were kept from being a spreadsheet's formula.
    """

    def __init__(self, to: Path, notations: Notations | None) -> None:
        self._to, self._notations = to, notations
        self._is_parquet = to.suffix.lower() == ".parquet"
        self._labels: list[str] = []
        self._waiting: Spill[_Part] = Spill(to.parent)
        self._types: defaultdict[int, ColumnType] = defaultdict(ColumnType)
        self.formulas = 0

    def add(self, table: Table, label: str, targets: Sequence[int | None]) -> None:
        """Add every row of a table, each column under its target."""
        self._to.parent.mkdir(parents=True, exist_ok=True)
        for part in all_rows(table):
            columns = {}
            for target, column in zip(targets, part.columns, strict=True):
                if target is not None:
                    columns[target] = self._taken_in(_with_nulls(column.combine_chunks()), target)
            self._waiting.append(_Part(len(self._labels), part.num_rows, columns))
        self._labels.append(label)

    def write(self, names: Sequence[str], source_name: str) -> None:
        """Write the output, whole or not at all. The column that names each row's table comes last."""
        self._settle_notations()
        if not self._is_parquet:
            names = self._without_formulas(text_array(names)).to_pylist()
        fields = [(name, self._types[target].arrow_type) for target, name in enumerate(names)]
        schema = pa.schema([*fields, (source_name, pa.string())])
        with atomic_file(self._to) as draft, draft.open("wb") as file:
            if self._is_parquet:
                _write_parquet(self._batches(schema), schema, file)
                return
            with pyarrow.csv.CSVWriter(file, schema) as writer:
                for batch in self._batches(schema):
                    writer.write_batch(batch)

    def _taken_in(self, cells: Any, target: int) -> Any:
        if not self._is_parquet:
            return self._without_formulas(cells)
        self._types[target].see(cells)
        return cells

    def _without_formulas(self, cells: Any) -> Any:
        if self._notations is None or not len(cells):
            return cells
        # Far quicker than the search, and it rules out most columns.
        first_characters = pc.utf8_slice_codeunits(cells, 0, 1).unique().to_pylist()
        if _FORMULA_SIGNS.isdisjoint(first_characters):
            return cells
        formulas = pc.match_substring_regex(cells, _FORMULA).true_count
        self.formulas += formulas
        return pc.replace_substring_regex(cells, _FORMULA, r"'\0", max_replacements=1) if formulas else cells

    def _settle_notations(self) -> None:
        """Only now is it known which columns must be rewritten. That may give them a type too."""
        conflicts = self._notations.conflicts() if self._notations else {}
        if not (self._notations and conflicts):
            return
        self._types.update((target, ColumnType()) for target in conflicts)
        settled: Spill[_Part] = Spill(self._to.parent)
        for part in self._waiting:
            for target in conflicts.keys() & part.columns.keys():
                cells = self._notations.rewritten(part.columns[target], part.table, target, conflicts[target])
                part.columns[target] = cells
                if self._is_parquet:
                    self._types[target].see(cells)
            settled.append(part)
        self._waiting = settled

    def _batches(self, schema: Any) -> Iterator[Any]:
        for table, height, columns in self._waiting:
            arrays = [
                columns[target].cast(arrow_type) if target in columns else pa.nulls(height, arrow_type)
                for target, arrow_type in enumerate(schema.types[:-1])
            ]
            sources = take(text_array([self._labels[table]]), np.zeros(height, np.int64))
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
