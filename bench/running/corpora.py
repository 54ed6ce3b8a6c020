"""A dataset, loaded and put in its task's canonical order."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

from twinbench.core.contracts import Corpus, DatasetCard
from twinbench.core.errors import UserError
from twinbench.core.perturbations import (
    NO_CAPTIONS,
    PERTURBATIONS,
    Perturbable,
    changing_nothing,
    find_perturbation,
    perturbed_name,
    split_name,
)
from twinbench.core.progress import notice
from twinbench.core.registry import DatasetReference, datasets, find_dataset
from twinbench.results.record import DatasetRecord
from twinbench.tasks import AnyTask, get_task


@dataclass(frozen=True)
class LoadedDataset:
    """A corpus that is ready for use.

    Attributes:
        name: Its name on boards.
        arguments: The arguments with which a command finds it again.
        card: Its source, licence and caveats.
        task: The declaration of its task.
        corpus: Its content and labels, of the task's own type.
        perturbation: The name of the change that was made to its tables, if any.
        base: The dataset as it was before that change.
    """

    name: str
    arguments: tuple[str, ...]
    card: DatasetCard
    task: AnyTask
    corpus: Corpus
    perturbation: str | None = None
    base: LoadedDataset | None = None

    @cached_property
    def record(self) -> DatasetRecord:
        """The dataset as a result describes it, with its audit."""
        audit = self.task.audit(self.corpus)
        return DatasetRecord(
            name=self.name,
            fingerprint=self.corpus.fingerprint,
            card=self.card,
            audit=audit,
            perturbation=self.perturbation,
            base_fingerprint=self.base.corpus.fingerprint if self.base else None,
            unchanged_by=self.unchanged_by,
            has_captions=isinstance(self.corpus, Perturbable)
            and NO_CAPTIONS not in (self.perturbation, *self.unchanged_by),
        )

    @cached_property
    def unchanged_by(self) -> tuple[str, ...]:
        """The perturbations that change none of the original tables, and so need no run."""
        if self.base:
            return self.base.unchanged_by
        possible = [each for each in PERTURBATIONS.values() if not self.task.perturbation_refusal(each)]
        return changing_nothing(self.task.tables_under_test(self.corpus), possible)

    def record_under(self, split: str) -> DatasetRecord:
        """Its `record`, with the audit of this split where the task makes one."""
        audit = self.task.split_audit(self.corpus, split)
        return self.record if audit is None else self.record.model_copy(update={"audit": audit})

    def perturbed(self, name: str | None) -> LoadedDataset:
        """The dataset under the perturbation of this name. If that changes no table, it is this dataset."""
        if name is None or name == self.perturbation:
            return self
        from twinbench.datasets.perturbed import perturbed_corpus

        perturbation = find_perturbation(name)
        if self.perturbation:
            raise UserError(
                f"'{self.name}' can take one perturbation at a time. Leave out +{self.perturbation}."
            )
        if refusal := self.task.perturbation_refusal(perturbation):
            raise UserError(f"'{self.name}' can't take {name}: {refusal}. Leave it out of --perturb.")
        if name in self.unchanged_by:
            notice(f"{name} changes no table of {self.name}, so its rows stand on the usual board.")
            return self
        description = f"{self.card.description} {perturbation.description}"
        return replace(
            self,
            name=perturbed_name(self.name, name),
            arguments=(*self.arguments, "--perturb", name),
            card=self.card.model_copy(update={"description": description}),
            corpus=cast(Corpus, perturbed_corpus(cast(Perturbable, self.corpus), perturbation)),
            perturbation=name,
            base=self,
        )


def load_dataset(
    reference: DatasetReference, encoding: str | None = None, perturbation: str | None = None
) -> LoadedDataset:
    """Load a dataset, downloading and preparing it where that hasn't been done.

    Args:
        reference: A name from `twinbench list`, a folder of your own, or a `Dataset`.
        encoding: Of a folder's text files, where it shouldn't be guessed.
        perturbation: Changes every table, as `no-captions` does. A name may end in it instead, after a +.

    Returns:
        The corpus, with its card and task.
    """
    reference, named = without_perturbation(reference)
    found = find_dataset(reference, encoding)
    if found.argument in datasets().entries and Path(found.argument).is_dir():
        notice(f"Using the corpus {found.name}. For the folder of that name, write ./{found.name}.")
    corpus = found.adapter.load()
    task = get_task(corpus.task)
    arguments = ("--dataset", found.argument, *(("--encoding", encoding) if encoding else ()))
    dataset = LoadedDataset(found.name, arguments, found.adapter.card, task, task.canonical(corpus))
    return dataset.perturbed(named).perturbed(perturbation)


def without_perturbation(reference: DatasetReference) -> tuple[DatasetReference, str | None]:
    """A dataset, and the perturbation that its name ends in. A folder keeps its name, whatever that is."""
    if isinstance(reference, str) and not Path(reference).expanduser().is_dir():
        return split_name(reference)
    return reference, None
