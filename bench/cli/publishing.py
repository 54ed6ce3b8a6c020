"""Commands that write pages: report."""

from typing import Annotated

import typer

from twinbench.cli.common import DEFAULT_OUT, Out, say
from twinbench.core.progress import notice, progress_bar

app = typer.Typer()


@app.command()
def report(
    out: Out = DEFAULT_OUT,
    venn: Annotated[
        str, typer.Option(metavar="M,M[,M]", help="The methods of the Venn diagrams.")
    ] = "tabsim,lr,cosine",
) -> None:
    """Write the site, the figures and the papers' tables. It trains nothing."""
    from twinbench.reports.report import write_report
    from twinbench.results.store import require_runs

    runs, problems = require_runs(out), []
    with progress_bar("writing the report", None):
        written = write_report(runs, out / "report", problems, venn.split(","))
    for problem in written.problems:
        if problem not in problems:
            notice(f"Passed over: {problem}")
    for missing in written.missing:
        say(f"Left out: {missing}")
    say(f"Report: {written.index}")


