"""`stack`: from several tables to one file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeGuard

from twinbench.core.errors import UserError
from twinbench.core.problems import one_line
from twinbench.core.progress import progress_bar
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.core.urls import scheme_of
from twinbench.core.wording import counted
from twinbench.datasets.readers.files import SAMPLE_ROWS
from twinbench.datasets.sources.references import Location, local_path, one_table, shown, split_reference
from twinbench.serving.answers import TableLike, Tabular
from twinbench.serving.relations.grids import Grid
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.stacking.buffer import RowBuffer
from twinbench.serving.stacking.cautions import Cautions
from twinbench.serving.stacking.corrections import Corrections, MappingLike, corrections_of
from twinbench.serving.stacking.layout import Layout, unused_name
from twinbench.serving.stacking.notations import Notations
from twinbench.serving.stacking.output import SOURCE_COLUMN, StackedFile, require_safe
from twinbench.serving.stacking.overlaps import Overlaps, SharedRows


@dataclass(frozen=True)
class StackedColumn:
    """Where one column of one table went.

    Attributes:
        table: The table, as the output's last column names it.
        position: The column's position in that table, from 0.
        column: Its header there.
        to: The output's column. It is empty if the mapping left this one out.
        by: Why: `first` in the first table, `name`, `matcher`, `mapping`, `position` in a table without
            a header, or `new` if it matched no column.
        score: The matcher's score, if the matcher placed it.
    """

    table: str
    position: int
    column: str
    to: str
    by: str
    score: float | None


@dataclass(frozen=True)
class Stacked(Tabular):
    """What `stack` wrote. Its rows are those of `mapping`.

    Attributes:
        to: The file. It is None after a dry run.
        rows: The number of rows below the header.
        columns: The header. The last column names each row's table.
        mapping: Where each column of each table went.
        notes: What to check, such as a table that is a copy of another.
        overlaps: The tables that share rows with an earlier one. Those rows are written for each.
    """

    to: str | None
    rows: int
    columns: list[str]
    mapping: list[StackedColumn]
    notes: list[str]
    overlaps: list[SharedRows]

    fields = ("table", "position", "column", "to", "by", "score")

    def records(self) -> list[dict[str, Any]]:
        """A record for each column of each table. `stack` takes them back, corrected, as its `mapping`."""
        return [asdict(each) for each in self.mapping]

    def _caption(self) -> str:
        size = f"{counted(self.rows, 'row')} in {counted(len(self.columns), 'column')}."
        return " ".join([size, *self.notes])


def stack(
    tables: Iterable[TableLike],
    to: str | os.PathLike[str],
    *,
    mapping: MappingLike | None = None,
    matcher: MethodReference | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
    replace: bool = False,
    verbatim: bool = False,
) -> Stacked:
    """Write every row of some tables as one CSV or Parquet file, by their matched columns.

    The first table names the columns. Those that match none are added after them, and a last column names
    each row's table. Rows are streamed, so the tables may be larger than memory.

    Args:
        tables: Each is a path or a URL, with `#part` for one of several tables; a `Table`; or a data frame.
        to: The file, ending in .csv or .parquet. It is never one of the inputs.
        mapping: Corrections. `{"town": "city"}` sends that column of any later table to `city`, and an empty
            name leaves it out. Or give records with `table`, `column` and `to`, such as those of an earlier
            result, or a CSV or JSON file of them.
        matcher: A method for columns, for those whose names differ: `align` by default.
        encoding: The encoding of text files. By default it is guessed where they don't declare it.
        dry_run: Find the mapping and the notes, and write nothing.
        replace: Let `to` be a file that exists. An earlier stack of these tables is replaced anyway.
        verbatim: Change no cell. Otherwise a column whose tables differ in their decimal mark, or in the
            order of day and month, gets one notation, and a CSV file's formulas get an apostrophe.

    Returns:
        The mapping, the size of the result, and the rows that it holds twice.
    """
    sources = _listed(tables)
    labels = [_label(source, number) for number, source in enumerate(sources, 1)]
    if scheme_of(to):
        raise UserError(f"{shown(to)}: `stack` writes only to this machine. Give a path for --to.")
    output = Path(to).expanduser()
    # A data frame's label doesn't tell it from the frames of an earlier stack.
    paths = {label for source, label in zip(sources, labels, strict=True) if _is_reference(source)}
    require_safe(output, _local_paths([*sources, mapping]), paths, replace or dry_run)
    corrections = Corrections(corrections_of(mapping))
    corrections.require_tables(labels)
    layout = Layout(Matcher.named(matcher))

    if not dry_run:
        output.parent.mkdir(parents=True, exist_ok=True)
    rows = RowBuffer(None if dry_run else output.parent)
    cautions = Cautions()
    notations = Notations(rows)
    overlaps = Overlaps(rows, notations)
    columns: list[StackedColumn] = []
    with progress_bar("stacking", len(sources)) as advance:
        for number, (source, label) in enumerate(zip(sources, labels, strict=True)):
            table = one_table(source, encoding=encoding, max_rows=SAMPLE_ROWS, every_row=True)
            sample = Grid.of(_without_its_rows(table))
            corrected = corrections.of_table(label, table.header, is_first=number == 0)
            placements = layout.place(sample.table, label, corrected)
            targets = [each.target for each in placements]
            rows.add(table, label, targets, header_is_row=any(each.by == "position" for each in placements))
            cautions.see(table, label, placements)
            notations.see(sample, targets[sample.positions.start :])
            overlaps.see(sample, targets[sample.positions.start :])
            for position, (target, by, score) in enumerate(placements):
                name = "" if target is None else layout.names[target]
                columns.append(StackedColumn(label, position, table.header[position], name, by, score))
            advance(note=label)

        corrections.require_all_used()
        notations.judge()
        source_column = unused_name(SOURCE_COLUMN, layout.names)
        file = StackedFile(output, rows, notations, verbatim)
        # Arrow writes without the GIL. Closing the rows ends the thread after an error or an interrupt.
        with ThreadPoolExecutor(1) as thread, closing(rows):
            finding = thread.submit(overlaps.find, layout.names)
            if not dry_run:
                file.write(layout.names, source_column)
            shared_rows = finding.result()
        cautions.see_overlaps(shared_rows)

    notes = [*cautions.notes, *notations.notes(layout.names, verbatim)]
    if file.formulas:
        notes.append(
            f"An apostrophe was put before what a spreadsheet would run as a formula ({file.formulas:,} in "
            "all). --verbatim, or a Parquet file, keeps such cells as they are."
        )
    header = [*layout.names, source_column]
    return Stacked(None if dry_run else str(to), rows.row_count, header, columns, notes, shared_rows)


def _listed(tables: Iterable[TableLike]) -> list[TableLike]:
    is_one_table = isinstance(tables, str | os.PathLike | Table) or hasattr(tables, "columns")
    sources = [] if is_one_table else list(tables)
    if not sources:
        raise UserError("Give a list of tables to stack, the one that names the columns first.")
    return sources


def _label(source: object, number: int) -> str:
    """A table as the user named it. No spreadsheet takes it for a formula."""
    if not _is_reference(source):
        return f"table {number}"
    label = one_line(shown(source))
    return f"./{label}" if label.lstrip().startswith(("=", "+", "-", "@")) else label


def _is_reference(source: object) -> TypeGuard[Location]:
    return isinstance(source, str | os.PathLike)


def _local_paths(sources: Sequence[object]) -> list[Path]:
    paths = [local_path(split_reference(source)[0]) for source in sources if _is_reference(source)]
    return [path for path in paths if path is not None]


def _without_its_rows(table: Table) -> Table:
    """A sample that doesn't keep the temporary file of all rows alive."""
    return Table(table.caption, table.rows, table.sampled_from, delimiter=table.delimiter)
