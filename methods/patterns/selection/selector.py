"""Choosing a set of examples from the question's own database."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.patterns.linking import Linked
from twinbench.methods.patterns.nearest import snap
from twinbench.methods.patterns.selection.kinds import Kind
from twinbench.methods.patterns.selection.known import ExampleSet
from twinbench.methods.patterns.selection.names import NameRegression
from twinbench.methods.patterns.selection.terms import words_of
from twinbench.methods.patterns.selection.worth import KINDS_WEIGHED, REPEAT, KindWorths
from twinbench.tasks.patterns.metrics import TOP

# In a database with more examples, only those of the best kinds and those with the nearest words are weighed.
_MOST_WEIGHED, _BEST_WEIGHED, _NEAREST_WEIGHED = 256, 32, 64
# How much an example's new names count, at each place of the set. The first example is chosen for its shape
# alone. Early places give up little shape for a name, since a later example may show that name anyway.
_NAME_WEIGHTS = (0.0, 0.3, 0.6, 0.9, 1.2)
# The regression gives many names a small chance, which together would outweigh the few that are needed.
_SHARPENING = 2
_MOST_COPIES = 3  # of one template: the same kind of query on the same tables and columns
_TIE_BREAK = 1e-4  # the weight of the cosine of words


class SelectionConfig(Config):
    """The options of the choice, which every method that predicts kinds of query shares."""

    similarity_weight: float = Field(
        0.8, ge=0, le=1, description="Of expected skeleton similarity, against the chance of the very pattern"
    )
    schema_weight: float = Field(
        1.0, ge=0, description="Of the tables and columns that an example adds, against its shape"
    )


class SetSelector:
    """Picks examples one by one, each for its worth and for the needed names that the others don't show.

    `labels` has the kind at each position of the pool.
    """

    def __init__(self, kinds: Sequence[Kind], labels: Ints, config: SelectionConfig) -> None:
        sizes = np.bincount(labels, minlength=len(kinds)).tolist()
        self.worths = KindWorths(kinds, sizes, config.similarity_weight)
        self._labels, self._schema_weight = labels, config.schema_weight

    def choose(self, own: ExampleSet, question: Linked, chances: Floats, k: int) -> tuple[Ints, Floats]:
        """Up to k positions in the pool, and the worth of each, which never rises."""
        words = words_of(question)
        cosines, labels = own.cosines.of(words), self._labels[own.positions]
        if len(labels) <= _MOST_WEIGHED:
            regression = own.whole_regression
        else:
            candidates = {
                *self._of_best_kinds(labels, cosines, chances).tolist(),
                *top_k(cosines, _NEAREST_WEIGHED).tolist(),
                *own.needed_names.examples_of_mentioned(words, cosines),
            }
            regression = own.needed_names.regression(np.array(sorted(candidates)))
        needs = own.needed_names.chances(regression, words, cosines) ** _SHARPENING
        # The metric averages similarity over the TOP examples, but counts a name once for the whole set.
        needs *= TOP * self._schema_weight / (needs.sum() or 1)
        chosen, worths = self._greedy(regression, labels, cosines, chances, needs, k)
        worths = np.minimum.accumulate(self.worths.answerable(chances) * worths)
        return own.positions[regression.examples[chosen]], worths

    def _of_best_kinds(self, labels: Ints, cosines: Floats, chances: Floats) -> Ints:
        """The positions in `labels` of the examples that are worth most. Ties go to the nearest."""
        present = np.flatnonzero(np.bincount(labels))
        likeliest = present[top_k(chances[present], KINDS_WEIGHED)]
        similar, exact = self.worths.of_kinds(chances, likeliest)
        by_kind = np.zeros(len(chances))
        by_kind[likeliest] = snap(similar + exact)
        return top_k(by_kind[labels] + _TIE_BREAK * cosines, _BEST_WEIGHED)

    def _greedy(
        self,
        regression: NameRegression,
        labels: Ints,
        cosines: Floats,
        chances: Floats,
        needs: Floats,
        k: int,
    ) -> tuple[list[int], Floats]:
        """Positions among the regression's examples, with the worth of each when it was chosen."""
        labels, uses = labels[regression.examples], regression.uses
        kinds, which = np.unique(labels, return_inverse=True)
        similar, exact = (snap(term)[which] for term in self.worths.of_kinds(chances, kinds))
        patterns = self.worths.patterns[labels]
        extra = _TIE_BREAK * cosines[regression.examples]
        copies = np.zeros(len(labels))
        chosen, worths = [], []
        for place in range(min(k, len(labels))):
            name_weight = _NAME_WEIGHTS[min(place, len(_NAME_WEIGHTS) - 1)]
            gains = similar + exact + extra + name_weight * (uses @ needs) - (copies >= _MOST_COPIES)
            best = int(gains.argmax())
            chosen.append(best)
            worths.append(similar[best] + exact[best])
            extra[best] = -np.inf
            exact[patterns == patterns[best]] *= REPEAT
            needs = needs * (1 - uses[best])
            if uses[best].any():
                same_kind = np.flatnonzero(labels == labels[best])
                copies[same_kind] += (uses[same_kind] == uses[best]).all(axis=1)
        return chosen, np.array(worths)


def as_distances(worths: Floats, trust: float) -> Floats:
    """1 minus each worth, once that is discounted by how far the question is trusted."""
    return snap(1 - trust * worths).clip(min=0)
