"""A dataset, loaded and put in its task's canonical order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from twinbench.core.contracts import Corpus, DatasetCard
from twinbench.core.registry import DatasetReference, find_dataset
from twinbench.core.task import Task
from twinbench.results.record import DatasetRecord
from twinbench.tasks import get_task


@dataclass(frozen=True)
class LoadedDataset:
    name: str
    argument: str  # what `--dataset` takes to find it again
    card: DatasetCard
    task: Task[Any, Any, Any]
    corpus: Corpus

    @cached_property
    def record(self) -> DatasetRecord:
        audit = self.task.audit(self.corpus)
        return DatasetRecord(name=self.name, fingerprint=self.corpus.fingerprint, card=self.card, audit=audit)


def load_dataset(reference: DatasetReference) -> LoadedDataset:
    """By name, or from a folder. Downloads and prepares it where that hasn't been done."""
    found = find_dataset(reference)
    corpus = found.adapter.load()
    task = get_task(corpus.task)
    return LoadedDataset(found.name, found.argument, found.adapter.card, task, task.canonical(corpus))
