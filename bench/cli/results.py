"""Commands that read stored results: leaderboard, report, ui and sync."""

import os
import socket
import sys
from typing import Annotated, Literal

import typer

from twinbench.cli.common import DEFAULT_OUT, Json, Out, output, print_json, say
from twinbench.core.errors import UserError
from twinbench.core.progress import notice, progress_bar

HOST = "127.0.0.1"

app = typer.Typer()


@app.command()
def leaderboard(
    out: Out = DEFAULT_OUT,
    style: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"], typer.Option("--format")
    ] = "table",
    published: Annotated[
        bool, typer.Option("--published", help="Show the published results, with yours among them.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Rank the stored results."""
    from twinbench.reports.leaderboard import render_boards, terminal_tables
    from twinbench.results.stored import load_boards

    boards = load_boards(out, published)
    if as_json or style == "json":
        print_json([record for board in boards for record in board.records()])
    elif style == "table":
        for table in terminal_tables(boards):
            output.print(table)
    else:
        print(render_boards(boards, style), end="")


@app.command()
def report(
    out: Out = DEFAULT_OUT,
    venn: Annotated[
        str, typer.Option(metavar="M,M[,M]", help="The methods of the Venn diagrams.")
    ] = "tabsim,lr,cosine",
) -> None:
    """Write the site, the figures and the papers' tables. It trains nothing."""
    from twinbench.reports.report import write_report
    from twinbench.results.stored import require_runs

    runs, problems = require_runs(out)
    with progress_bar("writing the report", None):
        written = write_report(runs, out / "report", problems, venn.split(","))
    for problem in written.problems:
        if problem not in problems:
            notice(f"Passed over: {problem}")
    for missing in written.missing:
        say(f"Left out: {missing}")
    say(f"Report: {written.index}")


@app.command()
def ui(out: Out = DEFAULT_OUT, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI, on this machine only."""
    from twinbench.results.tracking.location import Location

    location = Location.of(out)
    if location.uri.startswith(("http:", "https:")):
        say(f"MLFLOW_TRACKING_URI names a server, which has its own UI: {location}")
        return
    if location.database and not location.database.exists():
        raise UserError(
            f"There is no MLflow store at {location}. `twinbench run` or `twinbench sync` makes it."
        )
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UserError(f"Port {port} is taken. Choose another with --port.") from error
    with location.client():
        pass  # opening it repairs the artifact paths of a folder that was moved
    say(f"Starting the MLflow UI at http://{HOST}:{port} (Ctrl-C stops it)")
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--host",
        HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    command += ["--backend-store-uri", location.uri, "--no-serve-artifacts"]
    if location.artifact_root:
        command += ["--default-artifact-root", location.artifact_root]
    # Its job runners serve features that aren't used here, and take gigabytes.
    os.execve(sys.executable, command, {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ})


@app.command()
def sync(
    out: Out = DEFAULT_OUT,
    tracking_uri: Annotated[
        str | None, typer.Option(metavar="URI", help="Instead of MLFLOW_TRACKING_URI or the local store.")
    ] = None,
) -> None:
    """Log the stored results that the MLflow store lacks."""
    from twinbench import api

    say(f"Logged {api.sync(out, tracking_uri)} run(s) that the store lacked.")
