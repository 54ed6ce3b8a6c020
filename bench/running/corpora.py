"""A dataset, loaded and put in its task's canonical order."""

from dataclasses import dataclass
from functools import cached_property

from twinbench.core.contracts import Corpus, DatasetCard
from twinbench.core.registry import DatasetReference, find_dataset
from twinbench.results.record import DatasetRecord
from twinbench.tasks import AnyTask, get_task


@dataclass(frozen=True)
class LoadedDataset:
    """A corpus that is ready for use.

    Attributes:
        name: On boards.
        arguments: Those of a command that finds it again.
        card: Its source, licence and caveats.
        task: The declaration of its task.
        corpus: Its content and labels, of the task's own type.
    """

    name: str
    arguments: tuple[str, ...]
    card: DatasetCard
    task: AnyTask
    corpus: Corpus

    @cached_property
    def record(self) -> DatasetRecord:
        """What a result says of it, with the audit."""
        audit = self.task.audit(self.corpus)
        return DatasetRecord(name=self.name, fingerprint=self.corpus.fingerprint, card=self.card, audit=audit)

    def record_under(self, split: str) -> DatasetRecord:
        """The same, with the audit of this split where the task makes one."""
        audit = self.task.split_audit(self.corpus, split)
        return self.record if audit is None else self.record.model_copy(update={"audit": audit})


def load_dataset(reference: DatasetReference, encoding: str | None = None) -> LoadedDataset:
    """Load a dataset, downloading and preparing it where that hasn't been done.

    Args:
        reference: A name from `twinbench list`, a folder of your own, or a `Dataset`.
        encoding: Of a folder's text files, where it shouldn't be guessed.

    Returns:
        The corpus, with its card and task.
    """
    found = find_dataset(reference, encoding)
    corpus = found.adapter.load()
    task = get_task(corpus.task)
    arguments = ("--dataset", found.argument, *(("--encoding", encoding) if encoding else ()))
    return LoadedDataset(found.name, arguments, found.adapter.card, task, task.canonical(corpus))
