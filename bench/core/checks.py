"""What every task's contract checks share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.contracts import Corpus, Method

CorpusT = TypeVar("CorpusT", bound=Corpus)
MethodT = TypeVar("MethodT", bound=Method)

TOLERANCE = 1e-4


class ContractViolation(AssertionError):
    """A method broke a promise of its contract."""


@dataclass(frozen=True)
class Trial(Generic[CorpusT, MethodT]):
    """A method, fitted on one fold of its task's synthetic corpus."""

    corpus: CorpusT
    train: Ints  # the fold's training items
    unfitted: MethodT
    fitted: MethodT
    twins: Mapping[str, MethodT]  # must answer as `fitted` does; by what happened to each
    usual: list[Any]  # a few test inputs, as the task's workload gives them


def require_same(first: Any, second: Any, when: str) -> None:
    """Raise ContractViolation, saying `when`, unless the answers agree up to rounding."""
    if np.shape(first) != np.shape(second) or not np.allclose(first, second, rtol=0, atol=TOLERANCE):
        raise ContractViolation(f"The method's answers change when {when}.")
