"""The command that searches an index."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from twinbench.cli.common import Device, Encoding, Json, print_json, quiet_stdout, say
from twinbench.cli.compare import say_explanation
from twinbench.cli.use_options import IndexFolder, MatcherOption, OwnMethod
from twinbench.core.errors import UserError
from twinbench.core.progress import notice

app = typer.Typer()


@app.command()
def search(
    files: Annotated[
        list[str], typer.Argument(help="Table files; FILE#2 or FILE#Sheet for one table of a file.")
    ],
    index: IndexFolder,
    k: Annotated[int, typer.Option("-k", min=1, help="How many tables.")] = 10,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each hit's relation, matching columns and shared rows.")
    ] = False,
    join: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Find the columns that contain this one's values, keys first."),
    ] = None,
    method: OwnMethod = None,
    matcher: MatcherOption = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Find the indexed tables most like each of these. Its own file is left out."""
    if join is not None:
        if len(files) != 1 or explain or matcher:
            raise UserError(
                "--join takes one table, and neither --explain nor --matcher. Leave the rest out."
            )
        _search_joins(files[0], join, index, k, encoding, as_json)
        return

    from twinbench.serving.answers import ExplainedHit
    from twinbench.serving.index.index import TableIndex

    with quiet_stdout():
        results = TableIndex(index, method, device).search(
            files, k, explain=explain, matcher=matcher, encoding=encoding
        )
    if as_json:
        print_json((results if len(files) > 1 else results[0]).records())
        return
    for result in results:
        if len(files) > 1:
            say(f"{result.query}:")
        if not result:
            notice(f"No other table in {index} has anything in common with {result.query}.")
        for hit in result:
            say(f"{hit.score:8.4f}  {hit.table}")
            if isinstance(hit, ExplainedHit):
                say_explanation(hit, " " * 10)


def _search_joins(file: str, column: str, index: Path, k: int, encoding: str | None, as_json: bool) -> None:
    from twinbench.serving.index.joins.searching import LEAST_CONTAINMENT, search_joins
    from twinbench.serving.joins.between import percentage

    with quiet_stdout():
        hits = search_joins(file, column, index, k, encoding=encoding)
    if as_json:
        print_json(hits.records())
        return
    if not hits:
        notice(f"No other column in {index} holds {LEAST_CONTAINMENT:.0%} of the values of {column}.")
    for hit in hits:
        share = f"{percentage(hit.containment)} of the values"
        detail = f"a key, with {share}" if hit.unique else share
        say(f"{hit.score:8.4f}  {hit.table}: {hit.column or f'#{hit.position + 1}'}  ({detail})")
