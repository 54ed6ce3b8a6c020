"""Fitting a method on a whole dataset, for use."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from twinbench.core.contracts import Context
from twinbench.core.files import cache_dir
from twinbench.core.hashing import digest
from twinbench.core.registry import DatasetReference, MethodReference, find_method
from twinbench.running import machine
from twinbench.running.corpora import load_dataset
from twinbench.running.fitting import fit_fold
from twinbench.running.grid import combine, with_options, with_seeds
from twinbench.running.plan import Plan
from twinbench.serving.model_folder import ModelRecord, require_room_for_model
from twinbench.serving.models import stored_config, use_context
from twinbench.serving.tasks import model_class
from twinbench.serving.training_tables import TrainingTables


def train(
    method: MethodReference,
    dataset: DatasetReference,
    folder: str | Path | None = None,
    *,
    options: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "cpu",
    threads: int = 1,
    overwrite: bool = False,
    encoding: str | None = None,
) -> Any:
    """Fit a method on a whole dataset, and choose its threshold as a benchmark run would.

    Args:
        method: A name from `twinbench list`, "FILE.py:Class", or the class.
        dataset: A name from `twinbench list`, a folder of your own, or a `Dataset`.
        folder: Where to save the model, if anywhere. It must be new or empty, but see `overwrite`.
        options: Of the method and its task, as for `--set`.
        seed: For whatever is random in the fit.
        device: cpu, cuda, cuda:N, mps or auto.
        threads: For the fit. A trained model depends on their number.
        overwrite: Replace a model in `folder`. Examples that were added to it are trained on, and kept. A
            folder with any other file is still refused.
        encoding: Of the dataset's text files. Otherwise it is guessed where they don't say.

    Returns:
        The model, as `load_model` would give it.
    """
    if folder is not None:
        require_room_for_model(Path(folder).expanduser(), overwrite)
    [request] = with_seeds(with_options(combine([method], [dataset]), options or {}), [seed])
    plan = Plan(
        find_method(method), load_dataset(dataset, encoding), request, machine.resolve_device(device), threads
    )
    task, corpus = plan.task, plan.dataset.corpus
    kind = model_class(task.name)
    if folder is not None:
        corpus = kind.training_corpus(corpus, Path(folder).expanduser())
    fold = task.final_fold(corpus, plan.method.cls)
    key = digest(plan.record.model_dump(), corpus.fingerprint, seed, plan.device, threads)
    checkpoints = cache_dir() / "checkpoints" / key[:24]
    context, title = Context(seed, plan.device, True, checkpoints), f"training {plan.record.label}"
    fit = fit_fold(plan.prepared_method(), corpus, fold, context, threads, title)
    fitted, raw = fit.method, fit.raw
    fitted.context = use_context(seed, plan.device)
    record = ModelRecord(
        twinbench=metadata.version("twinbench"),
        method=plan.method.argument,
        method_version=plan.method.cls.version,
        config=stored_config(plan.config),
        seed=seed,
        # The checkpoints outlive a target accuracy that is out of reach, so a lower one costs no new fit.
        threshold=task.threshold(corpus, raw, plan.method.cls, plan.options),
        dataset=plan.dataset.name,
        fingerprint=corpus.fingerprint,
    )
    model = kind.trained(record, fitted, corpus, fold)
    # A perturbed table is its original still, as far as a leak goes.
    original = (plan.dataset.base or plan.dataset).corpus
    training_tables = TrainingTables.of(task.tables_under_test(original))
    if len(training_tables.rows):
        model = replace(model, training_tables=training_tables)
    if folder is not None:
        model.save(folder, overwrite)
    shutil.rmtree(checkpoints, ignore_errors=True)
    return model
