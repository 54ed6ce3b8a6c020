"""The command that writes several tables as one."""

from __future__ import annotations

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twinbench.cli.common import Encoding, Json, print_json, quiet_stdout, say
from twinbench.cli.use_options import MatcherOption
from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.progress import notice
from twinbench.core.wording import counted

if TYPE_CHECKING:
    from twinbench.serving.stacking.stack import Stacked, StackedColumn

app = typer.Typer()


@app.command()
def stack(
    tables: Annotated[
        list[str],
        typer.Argument(
            help="Table files or URLs, with #part for one of several. The first names the columns."
        ),
    ],
    to: Annotated[str, typer.Option(metavar="FILE", help="The file to write, ending in .csv or .parquet.")],
    corrections: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="COLUMN=TO",
            help="Send a column of the later tables to TO, or with no TO leave it out.",
        ),
    ] = None,
    mapping: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Corrections for single tables: what --json printed, edited, or a CSV file."
        ),
    ] = None,
    matcher: MatcherOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the mapping, and write nothing.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Write over a file that is no input.")] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Change no cell: keep mixed notations, and formulas.")
    ] = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Write every row of some tables as one file, by their matched columns."""
    from twinbench.serving.stacking import stack as stacking

    if mapping and corrections:
        raise UserError("Give --map or --mapping, not both. A --mapping row without a table acts as --map.")
    with quiet_stdout():
        result = stacking.stack(
            tables,
            to,
            mapping=mapping or dict(map(_column_and_target, corrections or [])),
            matcher=matcher,
            encoding=encoding,
            dry_run=dry_run,
            replace=replace,
            verbatim=verbatim,
        )
    if as_json:
        print_json(asdict(result))
        return
    _say_mapping(result)
    size = f"{counted(result.rows, 'row')} and {counted(len(result.columns), 'column')}"
    say(f"Would write {size} to {to}." if dry_run else f"Wrote {size} to {to}.")
    for note in result.notes:
        notice(note)


def _column_and_target(correction: str) -> tuple[str, str]:
    column, sign, target = correction.rpartition("=")
    if not sign:
        raise UserError(f"--map {quoted(correction)} has no =. Write it as in --map town=city.")
    return column, target


def _say_mapping(result: Stacked) -> None:
    """Each table, with those of its columns that didn't simply keep their name."""
    for table, group in groupby(result.mapping, lambda each: each.table):
        columns = list(group)
        kept = [each.to for each in columns if each.to == each.column and each.by != "new"]
        say(f"{table}: {', '.join(kept)}" if kept else f"{table}:")
        for each in columns:
            if each.to != each.column or each.by == "new":
                say(f"  {each.column or f'(column {each.position + 1})'} -> {_destination(each)}")


def _destination(column: StackedColumn) -> str:
    if not column.to:
        return "(left out)"
    if column.by == "matcher":
        return f"{column.to}  (matched, {column.score:.2f})"
    if column.by == "position":
        return f"{column.to}  (by its position)"
    return f"{column.to}  (a new column)" if column.by == "new" else column.to
