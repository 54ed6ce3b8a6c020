"""Commands that rank stored results: leaderboard and versus."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Literal

import typer

from twinbench.cli.common import DEFAULT_OUT, Json, Out, Split, output, print_json, say
from twinbench.core.progress import notice

app = typer.Typer()

Published = Annotated[bool, typer.Option("--published", help="Take in the published results, beside yours.")]


@app.command()
def leaderboard(
    out: Out = DEFAULT_OUT,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="Only this corpus's boards.")] = None,
    overall: Annotated[
        bool, typer.Option("--overall", help="Each task's standing over its boards that don't leak.")
    ] = False,
    style: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"],
        typer.Option("--format", metavar="F", help="table, json, csv, markdown or latex."),
    ] = "table",
    published: Published = False,
    as_json: Json = False,
) -> None:
    """Rank the stored results."""
    from twinbench import api
    from twinbench.reports import leaderboard as text
    from twinbench.results.standing import build_standings

    chosen = "json" if as_json else style
    if published and dataset is None:
        # Ready-made, but for the boards that the user's own runs stand on.
        own = api.own_runs_beside_published(out)
        tables, render = (
            partial(text.published_tables, own, overall),
            partial(text.render_published, own, overall),
        )
    else:
        boards = api.load_boards(out, published, dataset)
        shown = build_standings(boards) if overall else boards
        if not shown:
            notice("Every one of these splits leaks, so there is no standing. Run the default split.")
        tables, render = partial(text.terminal_tables, shown), partial(text.render_boards, shown)
    if chosen == "table":
        for table in tables():
            output.print(table)
    else:
        print(render(chosen), end="")


@app.command()
def versus(
    first: Annotated[str, typer.Argument(metavar="A", help="A row's label, or its method.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another. `published:LABEL` is never yours.")],
    dataset: Annotated[str, typer.Option(metavar="NAME", help="The board's corpus.")],
    split: Split = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="The main one by default.")] = None,
    out: Out = DEFAULT_OUT,
    published: Published = False,
    as_json: Json = False,
) -> None:
    """Compare two rows of a board: their difference, its interval and its p-value."""
    from twinbench import api
    from twinbench.results.statistics import ALPHA

    found = api.versus(first, second, dataset, split=split, metric=metric, out=out, published=published)
    if as_json:
        print_json(asdict(found))
        return
    gap, low, high = (f"{100 * value:+z.1f}" for value in (found.difference, *found.interval))
    verdict = "significant" if found.p < ALPHA else "not significant"
    say(
        f"{first} − {second} on {dataset}: {gap} points (95%: {low} to {high}), p = {found.p:.2g}, {verdict}."
    )
