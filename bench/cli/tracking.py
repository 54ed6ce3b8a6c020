"""Commands for the MLflow store: ui and sync."""

import os
import socket
import sys
from typing import Annotated, Any

import typer

from twinbench.cli.common import DEFAULT_OUT, Json, Out, print_json, quiet_stdout, say
from twinbench.core.errors import UserError
from twinbench.core.wording import counted

HOST = "127.0.0.1"

app = typer.Typer()


@app.command()
def ui(out: Out = DEFAULT_OUT, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI, on this machine only."""
    from twinbench import api
    from twinbench.results.tracking.contents import runs_page
    from twinbench.results.tracking.failures import explain

    logbook = api.logbook(out, strict=True)
    location, database = logbook.location, logbook.location.database
    if location.uri.startswith(("http:", "https:")):
        say(f"MLFLOW_TRACKING_URI names a server, which has its own UI: {location}")
        return
    if database and not database.path.exists():
        raise UserError(
            f"There is no MLflow store at {location}. `twinbench run` or `twinbench sync` makes it."
        )
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UserError(f"Port {port} is taken. Choose another with --port.") from error
    logbook.mend()
    try:
        # Opening it also repairs the artifact paths of a folder that was moved.
        with location.client() as client:
            page = runs_page(_latest_experiment(client))
    except Exception as error:  # MLflow and its database drivers share no error type
        raise UserError(explain(error, location)) from error
    say(f"Starting the MLflow UI (Ctrl-C stops it). The runs are at http://{HOST}:{port}/{page}")
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", location.uri, "--no-serve-artifacts"]
    if database:
        command += ["--default-artifact-root", database.artifact_root]
    sys.stdout.flush()
    # Its job runners serve features that aren't used here, and take gigabytes.
    os.execve(sys.executable, command, {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ})


@app.command()
def sync(
    out: Out = DEFAULT_OUT,
    tracking_uri: Annotated[
        str | None, typer.Option(metavar="URI", help="Instead of MLFLOW_TRACKING_URI or the local store.")
    ] = None,
    experiment_prefix: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="Put before experiment names, instead of TWINBENCH_EXPERIMENT_PREFIX."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Log the stored results that the MLflow store lacks."""
    from twinbench import api

    with quiet_stdout():  # MLflow prints a link for each run on a server
        logged = api.sync(out, tracking_uri, experiment_prefix)
    if as_json:
        print_json({"logged": logged})
    else:
        say(f"Logged {counted(logged, 'run')} that the store lacked.")


def _latest_experiment(client: Any) -> str:
    """That of the run that ended last, or else MLflow's default one."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    latest = client.search_runs(experiments, order_by=["end_time DESC"], max_results=1)
    return str(latest[0].info.experiment_id) if latest else "0"
