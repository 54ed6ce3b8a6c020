"""Ways of changing every table of a corpus, which show what a method leans on.

A changed corpus has a board of its own, and goes by a name such as `fetaqa+no-captions`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self, runtime_checkable

from twinbench.core.errors import unknown
from twinbench.core.table import Table


@dataclass(frozen=True)
class Perturbation:
    """A change that depends on its table alone, and the sentence that a board says of it."""

    change: Callable[[Table], Table]
    description: str


@runtime_checkable
class Perturbable(Protocol):
    """A corpus of tables."""

    def with_tables(self, change: Callable[[Table], Table]) -> Self:
        """The same labels, on the changed tables."""


PERTURBATIONS = {
    "no-captions": Perturbation(
        lambda table: replace(table, caption=""), "On this board, no table has a caption."
    ),
}


def perturbation_names(asked: Sequence[str]) -> list[str]:
    """Those that `--perturb` asks for, where `all` stands for every one. A misspelt one raises UserError."""
    for name in asked:
        if name != "all" and name not in PERTURBATIONS:
            raise unknown("perturbation", name, [*PERTURBATIONS, "all"])
    return list(PERTURBATIONS if "all" in asked else dict.fromkeys(asked))


def perturbed_name(dataset: str, perturbation: str | None) -> str:
    """The name of a dataset under a perturbation, or under none."""
    return f"{dataset}+{perturbation}" if perturbation else dataset


def split_name(name: str) -> tuple[str, str | None]:
    """The dataset and the perturbation that `perturbed_name` was given."""
    dataset, _, perturbation = name.rpartition("+")
    return (dataset, perturbation) if dataset and perturbation in PERTURBATIONS else (name, None)
