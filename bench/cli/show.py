"""The command that shows how a file is read."""

from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from twinbench.cli.common import Json, output, print_json, printable, say

SHOWN_ROWS = 200

app = typer.Typer()


@app.command()
def show(file: Annotated[Path, typer.Argument(help="A table file.")], as_json: Json = False) -> None:
    """Print a file's tables as they are read."""
    from twinbench.datasets.readers.files import read_tables

    tables = read_tables(file)
    if as_json:
        print_json([{"caption": table.caption, "rows": table.rows} for table in tables])
        return
    for table in tables:
        say(f"{table.caption or '(no caption)'}  [{len(table.rows)} rows × {len(table.header)} columns]")
        grid = Table(box=box.SIMPLE_HEAD)
        for cell in table.header:
            grid.add_column(printable(cell), overflow="fold")
        for row in table.body[:SHOWN_ROWS]:
            grid.add_row(*map(printable, row))
        output.print(grid)
        if len(table.body) > SHOWN_ROWS:
            say(f"... and {len(table.body) - SHOWN_ROWS} more rows, which --json prints.")
