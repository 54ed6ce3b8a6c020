"""The stacked file: where it may go, and writing it in bounded memory."""

from __future__ import annotations

import re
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
from twinbench.datasets.sampling.batches import take, text_array
from twinbench.serving.stacking.buffer import Chunk, DictionaryColumn, RowBuffer
from twinbench.serving.stacking.column_types import column_types, has_text
from twinbench.serving.stacking.notations import Notations

EXTENSIONS = (".csv", ".parquet")
_ROW_GROUP_BYTES = 2**26
SOURCE_COLUMN = "source"
_SOURCE_NAME = re.compile(rf"{SOURCE_COLUMN}(_\d+)?")
_FORMULA_SIGNS = frozenset("=+-@")
# After the other signs, it takes a function's call or a link to a program to do any harm. So negative
# numbers, telephone numbers and @names stay as they are.
_FORMULA = r"(?s)^(?:=.|[-+@].*?(?:[A-Za-z]\w*\(|\|.*!))"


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


class StackedFile:
    """Writes the output, whole or not at all.

    Args:
        to: The file to write.
        rows: The rows of all tables.
        notations: The tables' notations, after `judge`.
        verbatim: Whether no cell is changed.

    Attributes:
        formulas: How many cells were kept from being a spreadsheet's formula.
    """

    def __init__(self, to: Path, rows: RowBuffer, notations: Notations, verbatim: bool) -> None:
        self._to, self._rows, self._notations, self._verbatim = to, rows, notations, verbatim
        self.formulas = 0

    def write(self, names: Sequence[str], source_name: str) -> None:
        """Write all rows. The column that names each row's table comes last."""
        with atomic_file(self._to) as draft, draft.open("wb") as file:
            if self._to.suffix.lower() == ".parquet":
                schema = pa.schema(
                    zip([*names, source_name], [*self._types(len(names)), pa.string()], strict=True)
                )
                _write_parquet((self._batch(chunk, schema) for chunk in self._chunks()), schema, file)
                return
            header = DictionaryColumn(text_array(names), np.arange(len(names)))
            names = self._without_formulas(header).texts.to_pylist()
            schema = pa.schema((name, pa.string()) for name in [*names, source_name])
            with pyarrow.csv.CSVWriter(file, schema) as writer:
                for chunk in self._chunks():
                    columns = {at: self._without_formulas(cells) for at, cells in chunk.columns.items()}
                    writer.write_batch(self._batch(chunk._replace(columns=columns), schema))

    def _chunks(self) -> Iterator[Chunk]:
        return iter(self._rows) if self._verbatim else map(self._notations.rewritten, self._rows)

    def _types(self, width: int) -> list[Any]:
        misleading = self._notations.misleading_columns(self._verbatim)
        types = column_types(self._chunks, set(range(width)) - misleading)
        return [types.get(target, pa.string()) for target in range(width)]

    def _without_formulas(self, cells: DictionaryColumn) -> DictionaryColumn:
        if self._verbatim:
            return cells
        # Far quicker than the search, and it rules out most columns.
        first_characters = pc.utf8_slice_codeunits(cells.texts, 0, 1).unique().to_pylist()
        if _FORMULA_SIGNS.isdisjoint(first_characters):
            return cells
        is_formula = pc.match_substring_regex(cells.texts, _FORMULA)
        if not is_formula.true_count:
            return cells
        self.formulas += take(is_formula, cells.codes).true_count
        texts = pc.replace_substring_regex(cells.texts, _FORMULA, r"'\0", max_replacements=1)
        return cells._replace(texts=texts)

    def _batch(self, chunk: Chunk, schema: Any) -> Any:
        table, height, columns = chunk
        arrays = [
            _arrow_column(columns[target], arrow_type) if target in columns else pa.nulls(height, arrow_type)
            for target, arrow_type in enumerate(schema.types[:-1])
        ]
        sources = pa.repeat(text_array([self._rows.labels[table]])[0], height)
        return pa.RecordBatch.from_arrays([*arrays, sources], schema=schema)


def _arrow_column(cells: DictionaryColumn, arrow_type: Any) -> Any:
    """A value for each row, or null where its cell is empty."""
    texts, is_filled = cells.texts, has_text(cells.texts)
    if is_filled.false_count:
        texts = pc.if_else(is_filled, texts, pa.nulls(len(texts), pa.string()))
    return take(texts.cast(arrow_type), cells.codes)


def _write_parquet(batches: Iterator[Any], schema: Any, file: Any) -> None:
    """Write the batches. Small ones are joined, since each write makes a row group."""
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
