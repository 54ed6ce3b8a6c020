"""A request, resolved: its method, config, corpus and folds, and the keys under which its work is reused."""

import inspect
import re
import sys
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from twinbench.core.contracts import Config, Context, Method
from twinbench.core.errors import UserError, unknown
from twinbench.core.hashing import digest, file_digest
from twinbench.core.options import build_config, changed_options, config_class, option_text
from twinbench.core.registry import DatasetReference, FoundMethod, MethodReference
from twinbench.core.table import Table
from twinbench.core.task import Fold
from twinbench.results.record import MethodRecord, Result
from twinbench.results.store import StoredRun, write_run
from twinbench.running.corpora import LoadedDataset
from twinbench.running.job import FoldOutput
from twinbench.running.machine import library_versions
from twinbench.running.source import source_digest


@dataclass(frozen=True)
class Request:
    method: MethodReference
    dataset: DatasetReference
    split: str | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    seed: int = 0

    def __str__(self) -> str:
        settings = "".join(f" {key}={option_text(value)}" for key, value in self.options.items())
        split = f" ({self.split})" if self.split else ""
        method = getattr(self.method, "__name__", self.method)
        return f"{method}{settings} on {self.dataset}{split}, seed {self.seed}"


def require_same_task(method: FoundMethod, dataset: str, task: str) -> None:
    if method.cls.task != task:
        raise UserError(
            f"'{method.name}' is a method for {method.cls.task}, but '{dataset}' is a dataset of {task}. "
            "`twinbench list` shows which go together."
        )


class Plan:
    def __init__(
        self,
        method: FoundMethod,
        dataset: LoadedDataset,
        request: Request,
        device: str = "cpu",
        threads: int = 1,
    ) -> None:
        require_same_task(method, dataset.name, dataset.task.name)
        self.method, self.dataset, self.task = method, dataset, dataset.task
        self.seed, self.device, self.threads = request.seed, device, threads
        self.split = request.split or self.task.splits[0]
        if self.split not in self.task.splits:
            raise unknown(f"split for {self.task.name}:", self.split, self.task.splits)
        self.config = build_config(config_class(method.cls), request.options)
        self.options: Config = build_config(self.task.options, request.options)
        self.fitted_class = method.cls.same_fit_as or method.cls

    @cached_property
    def folds(self) -> list[Fold]:
        return self.task.folds(self.dataset.corpus, self.split, self.method.cls, self.options)

    @cached_property
    def record(self) -> MethodRecord:
        return MethodRecord(
            name=self.method.name,
            description=inspect.cleandoc(self.method.cls.__doc__ or ""),
            config=self.config.model_dump(mode="json") | self.options.model_dump(mode="json"),
            changed=changed_options(self.config) | changed_options(self.options),
            code=self._code(self.method.cls)[:16],
        )

    @property
    def title(self) -> str:
        return f"{self.record.label} on {self.dataset.name} ({self.split}, seed {self.seed})"

    @cached_property
    def sources(self) -> dict[str, str]:
        """The installed code that a worker must share."""
        modules = {type(self.task).__module__, "twinbench.running.job", self.fitted_class.__module__}
        return {
            module: source_digest(module) for module in sorted(modules) if module.startswith("twinbench.")
        }

    @cached_property
    def folds_digest(self) -> str:
        """Of what is tested in which fold and group: results are comparable only where it is equal."""
        groups = np.unique(self.task.groups(self.dataset.corpus), return_inverse=True)[1]
        return digest([(fold.test.tolist(), groups[fold.test].tolist()) for fold in self.folds])[:16]

    @cached_property
    def fit_key(self) -> str:
        return digest(
            self.fitted_class.__qualname__,
            self._code(self.fitted_class),
            self.config.model_dump(mode="json"),
            self.dataset.corpus.fingerprint,
            [(fold.train.tolist(), fold.validation.tolist(), fold.test.tolist()) for fold in self.folds],
            (self.seed, self.device, self.threads, library_versions()),
        )

    @cached_property
    def folder_name(self) -> str:
        names = (self.dataset.name, self.split, self.method.name)
        readable = "-".join(re.sub(r"[^A-Za-z0-9-]+", "_", name)[:40] for name in names)
        key = digest(self.fit_key, self.folds_digest, self.record.model_dump(), names)
        return f"{readable}-seed{self.seed}-{key[:10]}"

    def prepared_method(self) -> Method:
        context = Context(seed=self.seed, unlabelled_tables=self._unlabelled_tables)
        method = self.fitted_class.create(self.config, context)
        method.context = Context(seed=self.seed)
        return method

    def store(self, out: Path, outputs: Sequence[FoldOutput]) -> StoredRun:
        """Judge every fold's output, and write the run's folder."""
        raw = [(fold, output.raw) for fold, output in zip(self.folds, outputs, strict=True)]
        judged = self.task.evaluate(self.dataset.corpus, self.split, raw, self.method.cls, self.options)
        folds = [
            fold.model_copy(
                update={"metrics": fold.metrics | output.facts.cost, "history": output.facts.history}
            )
            for fold, output in zip(judged.folds, outputs, strict=True)
        ]
        names = dict.fromkeys(name for fold in folds for name in fold.metrics)
        result = Result(
            id=uuid.uuid4().hex,
            created=datetime.now(UTC),
            task=self.task.name,
            method=self.record,
            dataset=self.dataset.record,
            split=self.split,
            folds_digest=self.folds_digest,
            seed=self.seed,
            arguments=self.arguments(),
            environment=outputs[0].facts.environment,
            metrics={
                name: float(np.mean([f.metrics[name] for f in folds if name in f.metrics])) for name in names
            },
            latency_contended=any(output.facts.contended for output in outputs),
            folds=folds,
            groups=judged.groups,
            curves=judged.curves,
            details=judged.details,
            notes=judged.notes,
        )
        return write_run(out / self.folder_name, result, judged.predictions, judged.examples)

    def arguments(self) -> list[str]:
        """Of the command that repeats it."""
        arguments = [
            "run",
            "--method",
            self.method.argument,
            "--dataset",
            self.dataset.argument,
            "--split",
            self.split,
        ]
        for key, value in self.record.changed.items():
            arguments += ["--set", f"{key}={option_text(value)}"]
        if self.device != "cpu":
            arguments += ["--device", self.device]
        return arguments if self.threads == 1 else [*arguments, "--threads", str(self.threads)]

    def _code(self, method: type[Method]) -> str:
        if (
            getattr(sys.modules[method.__module__], "__file__", None)
            and "<locals>" not in method.__qualname__
        ):
            own = source_digest(method.__module__)
        else:  # defined in a notebook or a function
            own = digest(cloudpickle.dumps(method).hex())
        return digest(own, source_digest(type(self.task).__module__), self.input_files)

    @cached_property
    def input_files(self) -> list[str]:
        """An option that names a file, such as word vectors, counts by its content."""
        values: list[Any] = list(self.config.model_dump(mode="json").values())
        paths = [Path(value).expanduser() for value in values if isinstance(value, str) and len(value) < 250]
        return [file_digest(path) for path in paths if path.is_file()]

    def _unlabelled_tables(self) -> Sequence[Table]:
        source = import_module("twinbench.datasets.unlabelled")
        tables: Sequence[Table] = source.unlabelled_tables(self.task.tables_under_test(self.dataset.corpus))
        return tables
