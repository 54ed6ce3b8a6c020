"""Commands that write results out for others: report and submit."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from twinbench.cli.common import DEFAULT_OUT, Json, Out, print_json, say
from twinbench.core.progress import notice, progress_bar
from twinbench.core.wording import counted

app = typer.Typer()


@app.command()
def report(
    out: Out = DEFAULT_OUT,
    published: Annotated[
        bool, typer.Option("--published", help="Draw your rows among the published ones.")
    ] = False,
    venn: Annotated[
        str | None,
        typer.Option(metavar="M,M[,M]", help="For the Venn diagrams. By default the TabSim paper's methods."),
    ] = None,
    rows: Annotated[
        list[str] | None,
        typer.Option(metavar="ROW[=NAME][,...]", help="Only these rows, under these names: for a paper."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the site, the figures and the papers' tables. It trains nothing."""
    from twinbench.reports import report as reporting

    with progress_bar("writing the report", None):
        methods = None if venn is None else venn.split(",")
        written = reporting.report(out, published=published, venn=methods, rows=rows or None)
    for problem in written.problems:
        notice(f"Passed over: {problem}")
    if written.spared:
        notice(f"Not written, since you made or edited them: {', '.join(map(str, written.spared))}")
    if as_json:
        print_json({"index": str(written.index), "missing": list(map(asdict, written.missing))})
        return
    say(f"Report: {written.index}")
    if written.missing:
        items = counted(len(written.missing), "item")
        say(f"Left out for lack of runs: {items}. The page gives their commands, under “Not yet run”.")


@app.command()
def submit(
    to: Annotated[Path, typer.Option(metavar="DIR", help="A folder, whose name becomes the submission's.")],
    method: Annotated[
        list[str] | None, typer.Option(metavar="M", help="Only this method's rows. By default, all new ones.")
    ] = None,
    description: Annotated[str | None, typer.Option(help="What it is. Its docstring by default.")] = None,
    trained_on: Annotated[str | None, typer.Option(help="All that it was trained or tuned on.")] = None,
    code: Annotated[str | None, typer.Option(metavar="URL", help="Where its code is.")] = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Write your records and their card, for the published leaderboard. Nothing is sent."""
    from twinbench.reports.publish import submission
    from twinbench.reports.tables.wording import listed

    written = submission.submit(
        to, out=out, method=method or (), description=description, trained_on=trained_on, code=code
    )
    for warning in written.warnings:
        notice(warning)
    if as_json:
        print_json(
            {"card": str(written.card), "records": list(map(str, written.records)), "blanks": written.blanks}
        )
        return
    adding = f"python -m twinbench.reports.publish --add {shlex.quote(str(to.resolve()))}"
    say(f"Wrote {counted(len(written.records), 'record')} and {written.card}.")
    if written.blanks:
        say(f"Fill in the card's {listed(written.blanks)}.")
    say(f"To join, run this in a clone of twinbench and open a pull request: {adding}")
