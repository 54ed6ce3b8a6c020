"""Following a store that has moved. MLflow holds absolute artifact paths, and can't change them."""

import shutil
from pathlib import Path
from typing import Any

from twinbench.results.tracking.database import SqliteStore

# Marks an experiment whose runs are being copied, so that an interrupted move goes on where it stopped.
_NAME_TAG = "twinbench.name_before_move"
_MOST_RUNS = 50_000


def follow_move(client: Any, database: SqliteStore) -> None:
    """Copy each experiment of ours whose artifacts were logged elsewhere, and send the old one to the bin."""
    for experiment in client.search_experiments():
        if not database.moved_artifacts(experiment.artifact_location):
            continue
        old, name = experiment.experiment_id, experiment.tags.get(_NAME_TAG, experiment.name)
        client.set_experiment_tag(old, _NAME_TAG, name)
        client.rename_experiment(old, f"{name} (before move {old})")
        tags = {key: value for key, value in experiment.tags.items() if key != _NAME_TAG}
        begun = client.get_experiment_by_name(name)
        new = (
            begun.experiment_id
            if begun
            else client.create_experiment(name, database.artifact_location(name), tags)
        )
        for run in client.search_runs([old], max_results=_MOST_RUNS):
            artifacts = database.moved_artifacts(run.info.artifact_uri)
            _copy_run(client, run, new, artifacts)
            client.delete_run(run.info.run_id)
            if artifacts:
                shutil.rmtree(artifacts, ignore_errors=True)
        client.delete_experiment(old)


def _copy_run(client: Any, run: Any, experiment: str, artifacts: Path | None) -> None:
    from mlflow.entities import Param, RunTag

    old = run.info
    new = client.create_run(experiment, old.start_time, run_name=old.run_name).info
    # A comparison's description links to its own artifacts.
    pages = [f"/experiments/{each.experiment_id}/runs/{each.run_id}" for each in (old, new)]
    client.log_batch(
        new.run_id,
        metrics=[point for key in run.data.metrics for point in client.get_metric_history(old.run_id, key)],
        params=[Param(key, value) for key, value in run.data.params.items()],
        tags=[RunTag(key, value.replace(*pages)) for key, value in run.data.tags.items()],
    )
    client.log_inputs(new.run_id, run.inputs.dataset_inputs)
    if artifacts and artifacts.is_dir():
        client.log_artifacts(new.run_id, str(artifacts))
    client.set_terminated(new.run_id, old.status, old.end_time)
