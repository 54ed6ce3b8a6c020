"""A second scorer, for the databases that a model knows mostly from added examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.patterns.sps_plus.scorer import KindScorer

# A database gets a specialist once it has this many added examples, and they are this share of all it has.
_FEWEST_ADDED, _LEAST_SHARE = 10, 0.2
# Between these worths of its answers to the added questions, the first scorer's share grows to the largest.
_POOR_WORTH, _GOOD_WORTH, _LARGEST_SHARE = 0.45, 0.8, 0.7


@dataclass(frozen=True)
class Specialist:
    """A scorer that is trained on a few databases alone, whose SQL may be unlike any that the first saw.

    Attributes:
        scorer: Scores the kinds that these databases have.
        kinds: The position of each of those kinds among the first scorer's.
        databases: The databases that it serves.
        positions: The positions of the examples that it was trained on.
        first_share: The first scorer's share of the chances, for these databases.
    """

    scorer: KindScorer
    kinds: Ints
    databases: list[str]
    positions: Ints
    first_share: float

    def mixed(self, first_chances: Floats, own_chances: Floats) -> Floats:
        """The chances of the first scorer's kinds, from those of both scorers."""
        chances = self.first_share * first_chances
        chances[self.kinds] += (1 - self.first_share) * own_chances
        return chances

    def state(self) -> State:
        """What `from_state` reads."""
        return vars(self) | {"scorer": self.scorer.state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The specialist whose `state()` this is."""
        scorer = KindScorer.from_state(state["scorer"])
        return cls(scorer, state["kinds"], state["databases"], state["positions"], state["first_share"])


def positions_to_train_on(databases: Sequence[str], trained_count: int, present: Specialist | None) -> Ints:
    """All examples of the databases that need a specialist. Empty while the present one will do.

    The first scorer was trained on the first `trained_count` positions.
    """
    sizes, added = Counter(databases), Counter(databases[trained_count:])
    needy = {name for name, count in added.items() if count >= max(_FEWEST_ADDED, _LEAST_SHARE * sizes[name])}
    positions = np.flatnonzero([database in needy for database in databases])
    if present is not None and needy <= set(present.databases):
        untrained = Counter(databases[each] for each in np.setdiff1d(positions, present.positions).tolist())
        if all(count < _LEAST_SHARE * sizes[name] for name, count in untrained.items()):
            return positions[:0]
    return positions


def first_scorers_share(worth: float) -> float:
    """The first scorer's share, given the mean worth that it gave each added example for its own question."""
    return _LARGEST_SHARE * float(np.clip((worth - _POOR_WORTH) / (_GOOD_WORTH - _POOR_WORTH), 0, 1))
