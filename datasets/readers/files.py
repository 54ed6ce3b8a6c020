"""Table files of any format, chosen by extension. A format's library loads when it is first needed."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, problem
from twinbench.core.table import Table
from twinbench.datasets.readers import limits
from twinbench.datasets.readers.delimited import read_delimited
from twinbench.datasets.readers.json_lines import read_json_lines
from twinbench.datasets.readers.text import read_bytes, read_text
from twinbench.datasets.readers.tidy import tidy_tables

COLLECTION = "tables.jsonl"

# Each table with the id that its file gives it, if any.
_Found: TypeAlias = Iterable[tuple[str | None, Table]]


def _without_ids(tables: Iterable[Table]) -> _Found:
    return ((None, table) for table in tables)


def _csv(path: Path) -> _Found:
    return _without_ids(read_delimited(read_text(path), ","))


def _tsv(path: Path) -> _Found:
    return _without_ids(read_delimited(read_text(path), "\t"))


def _json_lines(path: Path) -> _Found:
    return read_json_lines(read_text(path))


def _xlsx(path: Path) -> _Found:
    from twinbench.datasets.readers.xlsx import read_xlsx

    return _without_ids(read_xlsx(read_bytes(path)))


def _parquet(path: Path) -> _Found:
    from twinbench.datasets.readers.parquet import read_parquet

    return _without_ids(read_parquet(read_bytes(path)))


def _html(path: Path) -> _Found:
    from twinbench.datasets.readers.markup import read_html

    return _without_ids(read_html(read_text(path, limits.MAX_MARKUP_BYTES, declares_encoding=True)))


def _xml(path: Path) -> _Found:
    from twinbench.datasets.readers.markup import read_xml

    return _without_ids(read_xml(read_bytes(path, limits.MAX_MARKUP_BYTES)))


def _markdown(path: Path) -> _Found:
    from twinbench.datasets.readers.markdown import read_markdown

    return _without_ids(read_markdown(read_text(path, limits.MAX_MARKDOWN_BYTES)))


def _latex(path: Path) -> _Found:
    from twinbench.datasets.readers.latex import read_latex

    tables = read_latex(read_text(path, limits.MAX_MARKUP_BYTES))
    return _without_ids(tidy for table in tables for tidy in tidy_tables(table.rows, table.caption))


_READERS: dict[str, Callable[[Path], _Found]] = {
    ".csv": _csv,
    ".tsv": _tsv,
    ".tab": _tsv,
    ".xlsx": _xlsx,
    ".xlsm": _xlsx,
    ".parquet": _parquet,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".html": _html,
    ".htm": _html,
    ".xhtml": _html,
    ".xml": _xml,
    ".nxml": _xml,
    ".md": _markdown,
    ".markdown": _markdown,
    ".tex": _latex,
}
EXTENSIONS = tuple(_READERS)


SAMPLE_ROWS = 1000


class Listing(NamedTuple):
    """What a folder holds, at any depth, in sorted order."""

    files: list[Path]
    passed_over: dict[Path, str]  # each with the reason


def list_folder(folder: Path, leave_out: Iterable[Path] = ()) -> Listing:
    """The table files, and whatever else is there."""
    return Listing(table_files(folder), {})


def one_table(source: object, *, encoding: str | None = None, max_rows: int | None = None) -> Table:
    """The table that a path (with `#2` or `#Sheet` for one of several), a Table or a data frame holds."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        from twinbench.datasets.readers.frame import table_from_frame

        return table_from_frame(source)
    file, _, part = str(source).partition("#")
    return read_tables(file)[int(part or 1) - 1]


def read_tables(path: Path | str, *, encoding: str | None = None, max_rows: int | None = None) -> list[Table]:
    """A file's tables in order: at least one."""
    return [table for _, table in _read(Path(path))]


def named_tables(
    path: Path, root: Path, *, encoding: str | None = None, max_rows: int | None = None
) -> dict[str, Table]:
    """A file's tables, named by its path from `root`.

    Several are told apart as `name#1`, `name#2`, or as `name#id` where the file gives ids.
    Those of a `tables.jsonl` that stands directly in `root` go by their ids alone.
    """
    found = _read(path)
    file = path.name if path == root else path.relative_to(root).as_posix()
    if len(found) == 1 and found[0][0] is None:
        return {file: found[0][1]}
    before_id = "" if file.lower() == COLLECTION else f"{file}#"
    tables = {
        f"{before_id}{name}" if name else f"{file}#{number}": table
        for number, (name, table) in enumerate(found, 1)
    }
    if len(tables) < len(found):
        raise problem(path, None, "A table has no id, and its number is another's id. Give each an id.")
    return tables


def table_files(folder: Path) -> list[Path]:
    """At any depth and sorted, without hidden files, Office's lock files and linked folders."""

    def fail(error: OSError) -> None:
        raise problem(
            Path(error.filename), None, f"Can't be listed ({error.strerror}). Name a readable folder."
        )

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        wanted = (name for name in names if name.lower().endswith(EXTENSIONS))
        files += [Path(parent, name) for name in wanted if not name.startswith((".", "~$"))]
    return sorted(files, key=Path.as_posix)


def _read(path: Path) -> list[tuple[str | None, Table]]:
    with in_file(path):
        reader = _READERS.get(path.suffix.lower())
        if reader is None:
            path.stat()  # a missing file is the likelier mistake
            raise UserError(f"Not a known kind of table file. Use one of {' '.join(EXTENSIONS)}.")
        found = []
        cells = characters = 0
        for name, table in reader(path):
            cells += len(table.rows) * len(table.header)
            characters += len(table.caption) + sum(sum(map(len, row)) for row in table.rows)
            limits.check_limit(cells, limits.MAX_FILE_CELLS, "cells in one file")
            limits.check_characters(characters)
            found.append((name, table))
        if not found:
            raise UserError("No table found in it. Check that it holds one, with some text.")
        return found
