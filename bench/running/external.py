"""Predictions that another program made, judged on the same folds and by the same rules as any method."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.exchange import Exchange
from twinbench.core.files import atomic_folder
from twinbench.core.hashing import file_digest
from twinbench.core.registry import DatasetReference, FoundMethod
from twinbench.results.store import StoredRun, read_run
from twinbench.running import machine
from twinbench.running.corpora import LoadedDataset, load_dataset
from twinbench.running.job import FoldFacts, FoldOutput
from twinbench.running.plan import Plan, Request
from twinbench.tasks.patterns.exchange import PatternExchange
from twinbench.tasks.tables.exchange import TableExchange

_EXCHANGES: dict[str, Exchange] = {"tables": TableExchange(), "patterns": PatternExchange()}


class _ExternalPlan(Plan):
    def __init__(self, name: str, file: Path, dataset: LoadedDataset, split: str | None) -> None:
        self.file, self.exchange = file, _EXCHANGES[dataset.task.name]
        super().__init__(
            FoundMethod(name, name, self.exchange.stand_in), dataset, Request(name, dataset.name, split)
        )

    @cached_property
    def input_files(self) -> list[str]:
        return [file_digest(self.file)]

    def arguments(self) -> list[str]:
        return [
            "evaluate",
            str(self.file),
            "--dataset",
            self.dataset.argument,
            "--split",
            self.split,
            "--name",
            self.method.name,
        ]


def export_folds(dataset: DatasetReference, folder: Path, split: str | None = None) -> list[str]:
    """Write what another program needs, and return the files' names."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new folder.")
    plan = _ExternalPlan("external", folder, load_dataset(dataset), split)
    with atomic_folder(folder) as draft:
        plan.exchange.export(plan.dataset.corpus, plan.folds, draft)
    return sorted(file.name for file in folder.iterdir())


def evaluate_file(
    file: Path, dataset: DatasetReference, name: str, out: Path, split: str | None = None
) -> StoredRun:
    if name in registry.methods().entries:
        raise UserError(f"'{name}' is a registered method. Give these predictions another --name.")
    plan = _ExternalPlan(name, file, load_dataset(dataset), split)
    frames = plan.exchange.read(plan.dataset.corpus, plan.folds, file)
    with suppress(UserError):
        return read_run(out / plan.folder_name)
    facts = FoldFacts(environment=machine.describe("cpu", 1), history=[], cost={}, contended=False)
    return plan.store(out, [FoldOutput(frame, facts) for frame in frames])
