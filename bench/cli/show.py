"""The command that shows how a file is read."""

from collections.abc import Iterator, Mapping
from typing import Annotated

import typer
from rich import box, cells
from rich.table import Table as Grid

from twinbench.cli.common import Encoding, Json, output, print_json, say
from twinbench.core.problems import one_line
from twinbench.core.table import Table
from twinbench.core.wording import counted

SHOWN_ROWS = 200
_WIDEST_COLUMN = 30  # longer text is folded
_GAP = 3

app = typer.Typer()


@app.command()
def show(
    file: Annotated[
        str,
        typer.Argument(
            help="A file, a partitioned table or a URL. #2, #SHEET or #TABLE is one of its tables."
        ),
    ],
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Print the tables of a file, an archive or a database as they are read."""
    from twinbench.datasets.limits import Cap
    from twinbench.datasets.readers.encodings import encoding_note, guessed_encodings, report_guesses
    from twinbench.datasets.sources.references import named_tables_at

    with guessed_encodings() as guesses:
        tables = named_tables_at(file, Cap(), encoding)
    if as_json:
        report_guesses(guesses)
        print_json([_described(name, table, _guess_for(name, guesses)) for name, table in tables])
        return
    for name, table in tables:
        _print(name, table)
    if guesses:
        say(encoding_note(guesses))


def _guess_for(name: str, guesses: Mapping[str, str]) -> str | None:
    """The encoding that was guessed for the file of this table. An archive's files each have their own."""
    members = f"#{name}", f"#{name.rpartition('#')[0]}"  # the name may end in a table's number or id
    for path, encoding in guesses.items():
        if not name or "#" not in path or path.endswith(members):
            return encoding
    return None


def _described(name: str, table: Table, guess: str | None) -> dict[str, object]:
    where_known = {"name": name, "sampled_from": table.sampled_from, "guessed_encoding": guess}
    return {"caption": table.caption, "rows": table.rows} | {k: v for k, v in where_known.items() if v}


def _print(name: str, table: Table) -> None:
    sheet = f", sheet {table.sheet}" if table.sheet else ""
    size = f"{counted(table.row_count + 1, 'row')} × {counted(len(table.header), 'column')}"
    title = ": ".join(filter(None, [name, table.caption])) or "(no caption)"
    say(f"{title}  [{size}{sheet}]")
    if table.sampled_from:
        say(f"It is too large to hold whole: this is a sample of {counted(len(table.body), 'row')}.")
    columns = [list(map(one_line, column)) for column in zip(*table.rows[: SHOWN_ROWS + 1], strict=True)]
    for band in _bands(columns):
        if len(band) < len(columns):
            say(f"Columns {band[0] + 1} to {band[-1] + 1}:" if len(band) > 1 else f"Column {band[0] + 1}:")
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False)
        for position in band:
            grid.add_column(columns[position][0], overflow="fold")
        for row in zip(*(columns[position][1:] for position in band), strict=True):
            grid.add_row(*row)
        output.print(grid, "")
    if len(table.body) > SHOWN_ROWS:
        say(f"... and {counted(len(table.body) - SHOWN_ROWS, 'more row')}, which --json prints.")


def _bands(columns: list[list[str]]) -> Iterator[range]:
    """Runs of columns that fit the terminal. Squeezed into one grid, many columns would show no text."""
    start = used = 0
    for position, column in enumerate(columns):
        width = min(max(map(cells.cell_len, column)), _WIDEST_COLUMN) + _GAP
        if used and used + width > output.width:
            yield range(start, position)
            start, used = position, 0
        used += width
    yield range(start, len(columns))
