"""Choosing examples for a method that only finds neighbours: they vote for their kinds of query."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeAlias

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.core.sequences import batches
from twinbench.methods.patterns.linking import Linked
from twinbench.methods.patterns.nearest import SCORES_AT_ONCE, group_positions
from twinbench.methods.patterns.selection.kinds import Kind, kinds_as_lists, kinds_from_lists, kinds_of, label
from twinbench.methods.patterns.selection.known import ExampleSet, KnownExamples
from twinbench.methods.patterns.selection.same_wording import overridden
from twinbench.methods.patterns.selection.selector import SelectionConfig, SetSelector, as_distances
from twinbench.methods.patterns.selection.terms import read_linked
from twinbench.methods.patterns.selection.worth import ranked_examples
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, Pool
from twinbench.tasks.patterns.types import Asked, wording

Search: TypeAlias = Callable[[Sequence[Asked], int], Matches]

# The farthest voter keeps a little weight, so that equally near ones share the vote.
_LEAST_MARGIN = 1e-9


class NeighbourConfig(SelectionConfig):
    """The options of a `NeighbourMethod`. A config that adds others inherits from it."""

    vote: bool = Field(
        True, description="The nearest questions vote on a set of examples. If false, they are it"
    )
    voters: int = Field(30, ge=1, description="How many of the nearest questions vote")


class NeighbourVote:
    """Turns a search for neighbours into a choice of examples.

    `labels` and `wordings` have the kind and the wording at each position of the pool.
    """

    def __init__(
        self,
        kinds: list[Kind],
        labels: Ints,
        wordings: list[str],
        known: KnownExamples,
        config: NeighbourConfig,
    ) -> None:
        self._kinds, self._labels, self._wordings = kinds, labels, wordings
        self._known, self._config = known, config
        self._selector = SetSelector(kinds, labels, config)
        self._members = group_positions(labels)

    @classmethod
    def of(cls, pool: Pool, config: NeighbourConfig) -> Self:
        """The vote among the examples of this pool."""
        kinds: list[Kind] = []
        labels = label(kinds, kinds_of(pool))
        known = KnownExamples().extended(pool, read_linked)
        return cls(kinds, labels, list(map(wording, pool.texts)), known, config)

    def rank(self, search: Search, questions: Sequence[Asked], k: int) -> Matches:
        """Up to k examples for each question for which `search` finds a neighbour."""
        linked = read_linked(questions)
        owns = list(map(self._known.own_examples, questions, linked))
        found = Matches.none(len(questions), k)
        for row, neighbours in self._voters(search, questions, owns):
            positions, distances = self._voted(questions[row], linked[row], owns[row], neighbours, k)
            found.nearest[row, : len(positions)] = positions
            found.distance[row, : len(positions)] = distances
        return found

    def state(self) -> State:
        """What `from_state` reads."""
        return {
            "kinds": kinds_as_lists(self._kinds),
            "labels": self._labels,
            "wordings": self._wordings,
            "known": self._known.state(),
        }

    @classmethod
    def from_state(cls, state: State, config: NeighbourConfig) -> Self:
        """The vote whose `state()` this is."""
        kinds, known = kinds_from_lists(state["kinds"]), KnownExamples.from_state(state["known"])
        return cls(kinds, state["labels"], state["wordings"], known, config)

    def _voters(
        self, search: Search, questions: Sequence[Asked], owns: Sequence[ExampleSet | None]
    ) -> Iterator[tuple[int, Matches]]:
        """Each question's position and its voters: the nearest questions, of its own database if known."""
        size = len(self._labels)
        # A search covers the whole pool, so the nearest questions of one database can be anywhere in it.
        allowed = {row: own.positions for row, own in enumerate(owns) if own and not own.is_whole_pool}
        rows_by_width = defaultdict(list)
        for row in range(len(questions)):
            rows_by_width[size if row in allowed else min(size, self._config.voters)].append(row)
        for width, rows in rows_by_width.items():
            for some in batches(rows, max(1, SCORES_AT_ONCE // width)):
                found = search([questions[row] for row in some], width)
                for row, nearest, distances in zip(some, found.nearest, found.distance, strict=True):
                    usable = np.isin(nearest, allowed[row]) if row in allowed else nearest != NO_MATCH
                    voters = np.flatnonzero(usable)[: self._config.voters]
                    if len(voters):
                        yield row, Matches(nearest[voters], distances[voters])

    def _voted(
        self, question: Asked, linked: Linked, own: ExampleSet | None, neighbours: Matches, k: int
    ) -> tuple[Ints, Floats]:
        """Up to k positions with their distances, as chosen from the votes of these neighbours."""
        voters, votes = neighbours.nearest, _votes(neighbours.distance)
        chances: Floats = np.bincount(self._labels[voters], votes, len(self._kinds)).astype(float)
        trust = self._known.trust(question, linked, own)
        asked = wording(question.text)
        if copies := [voter for voter in voters.tolist() if self._wordings[voter] == asked]:
            chances, trust = overridden(chances, trust, self._labels[copies])
        if own is not None and own.needs_a_set:
            positions, worths = self._selector.choose(own, linked, chances, k)
        else:
            positions, worths = self._nearest_of_best_kinds(voters, chances, k)
        # Far neighbours may all agree, and the question still have no answer.
        closeness = max(0.0, 1 - float(neighbours.distance[0]))
        return positions, as_distances(worths, trust * closeness)

    def _nearest_of_best_kinds(self, voters: Ints, chances: Floats, k: int) -> tuple[Ints, Floats]:
        """Examples of the likeliest kinds, and their worths. Within a kind, its voters come first."""
        ranking = self._selector.worths.best_of_pool(chances, k)
        members = {}
        for kind in {entry.kind for entry in ranking}:
            nearest_first = np.r_[voters[self._labels[voters] == kind], self._members[kind][:k]]
            members[kind] = list(dict.fromkeys(nearest_first.tolist()))
        return ranked_examples(ranking, members)


def _votes(distances: Floats) -> Floats:
    """Each voter's share: the square of how much nearer it is than the farthest, whatever the scale."""
    weights = (distances[-1] - distances + _LEAST_MARGIN) ** 2
    shares: Floats = weights / weights.sum()
    return shares
