"""The command that lists an index's groups."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from twinbench.cli.common import Json, print_json, say
from twinbench.cli.use_options import IndexFolder, Jobs

app = typer.Typer()


@app.command()
def groups(
    index: IndexFolder,
    page: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page that shows the aligned columns.")
    ] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """List an index's duplicates, and its groups of tables that could be stacked."""
    from twinbench.serving.index import grouping

    found = grouping.groups(index, page=page, jobs=jobs)
    if as_json:
        print_json([vars(group) for group in found])
        return
    for group in found:
        kind = "near-duplicate" if group.relation == "duplicate" and not group.exact else group.relation
        say(f"{kind} ({len(group.tables):,} tables)")
        for table in group.tables:
            say(f"  {table}")
    duplicates = sum(group.relation == "duplicate" for group in found)
    ending = f" They are shown in {page}." if page else ""
    say(f"Groups: {duplicates:,} of duplicates, {len(found) - duplicates:,} unionable.{ending}")
