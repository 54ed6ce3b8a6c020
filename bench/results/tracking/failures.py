"""Why a store can't be logged to, in one line with its cure."""

from collections.abc import Iterator
from http import HTTPStatus

from twinbench.results.tracking.location import PREFIX_VARIABLE, Location


def explain(error: Exception, location: Location) -> str:
    """For any error of MLflow, its database drivers or its artifact stores. It shows no credentials."""
    statuses = set(_statuses(error))
    cause = location.redact(f"{type(error).__name__}: {error}")[:200]
    if HTTPStatus.UNAUTHORIZED in statuses:
        cause = "401: it doesn't know who you are"
        cure = "Set MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
    elif HTTPStatus.FORBIDDEN in statuses:
        cause = "403: permission denied"
        cure = (
            f"If the experiment is a colleague's, get your own with {PREFIX_VARIABLE}=YOURNAME/. "
            "Otherwise ask the server's admin for access."
        )
    elif "mlflow db upgrade" in str(error):
        cause, cure = "it is from another version of MLflow", "Back it up, and run `mlflow db upgrade` on it."
    elif location.database:
        cure = "Check that the file is an intact, writable MLflow store, and that the disk has room."
    else:
        cure = "Check the address, and that the server is up."
    return f"Can't log to MLflow at {location} ({cause}). {cure}"


def _statuses(error: BaseException | None) -> Iterator[int]:
    """The HTTP statuses behind an error: MLflow's own, and those that `requests` gives for an artifact."""
    while error is not None:
        if hasattr(error, "get_http_status_code"):
            yield error.get_http_status_code()
        if (response := getattr(error, "response", None)) is not None:
            yield getattr(response, "status_code", 0)
        error = error.__cause__ or error.__context__
