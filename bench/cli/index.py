"""The command that makes an index, or brings it up to date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from twinbench.cli.common import Assignments, Device, Encoding, Json, print_json, quiet_stdout, say
from twinbench.cli.use_options import AnyMethod, IndexFolder, Jobs, OptionalModel
from twinbench.core.problems import one_line
from twinbench.core.progress import notice
from twinbench.core.wording import counted

app = typer.Typer()

_LINES_SHOWN = 20


@app.command()
def index(
    source: Annotated[
        str, typer.Argument(help="A folder, a zip, SQLite or DuckDB file, or a database's or a store's URL.")
    ],
    index: IndexFolder,
    model: OptionalModel = None,
    method: AnyMethod = None,
    assignments: Assignments = None,
    encoding: Encoding = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only the paths that match. The index keeps it.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Not the paths that match. The index keeps it.")
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Allow dropping over half of the tables.")] = False,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
    ] = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Index a source's tables for search; later, only what changed. An index keeps its method."""
    from twinbench.core.options import parse_assignments
    from twinbench.serving.index.update import update_index

    with quiet_stdout():
        report = update_index(
            source,
            index,
            model,
            method=method,
            options=parse_assignments(assignments or []),
            encoding=encoding,
            device=device,
            jobs=jobs,
            scheduler=scheduler,
            include=include or None,
            exclude=exclude or None,
            prune=prune,
        )
    _name_each("Left out", report.unreadable)
    _name_each("Passed over", report.passed_over)
    if as_json:
        print_json(asdict(report))
    else:
        say(
            f"{index} holds {counted(report.tables, 'table')}, by {report.method}: "
            f"{report.embedded:,} newly embedded, {counted(report.files_removed, 'file')} removed, "
            f"{counted(len(report.unreadable), 'file')} unreadable, {len(report.passed_over):,} passed over."
        )


def _name_each(what: str, lines: Sequence[str]) -> None:
    for line in lines[:_LINES_SHOWN]:
        notice(one_line(f"{what}: {line}"))
    if len(lines) > _LINES_SHOWN:
        notice(f"{what}: {len(lines) - _LINES_SHOWN:,} more, which --json lists.")
