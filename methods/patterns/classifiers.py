"""The plain learners that sps-plus has to beat: a linear classifier, and a vote of the nearest questions."""

import warnings
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, vstack

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.patterns.encoding import softmax
from twinbench.methods.patterns.linking import Linked, is_wordless
from twinbench.methods.patterns.nearest import group_positions
from twinbench.methods.patterns.ngrams import features_of
from twinbench.methods.patterns.selection.bags import Bags, TfidfCosines, weighted_sum_of_rows
from twinbench.methods.patterns.selection.kinds import Kind, kinds_as_lists, kinds_from_lists, kinds_of, label
from twinbench.methods.patterns.selection.known import KnownExamples
from twinbench.methods.patterns.selection.same_wording import KnownWordings, overridden
from twinbench.methods.patterns.selection.selector import SelectionConfig, SetSelector, as_distances
from twinbench.methods.patterns.selection.terms import read_linked, words_of
from twinbench.methods.patterns.selection.worth import ranked_examples
from twinbench.tasks.patterns.contract import Matches, PatternMethod, Pool
from twinbench.tasks.patterns.types import NO_ANSWER, Asked, wording

# Most of the SVM's weights are smaller than this, and dropping them keeps a model small.
_SMALLEST_WEIGHT = 0.003


class KindClassifier(PatternMethod):
    """Predicts the kind of query from the n-grams that sps-plus reads, and chooses examples as it does."""

    version = 2
    keeps_to_database = True
    config: SelectionConfig

    @abstractmethod
    def chances(self, features: set[str]) -> Floats:
        """The chance of each kind, for a question with these n-grams."""

    def fit(self, pool: Pool) -> None:
        """Label each question with its kind, "no answer" included, and keep the n-grams that recur."""
        self.kinds: list[Kind] = []
        self.labels = label(self.kinds, kinds_of(pool) + [Kind(NO_ANSWER)] * len(pool.unanswerable))
        features = [features_of(each) for each in read_linked(pool.questions + pool.unanswerable)]
        counts = Counter(chain.from_iterable(features))
        repeated = [[feature for feature in each if counts[feature] > 1] for each in features]
        self.features = Bags.empty().extended(repeated)
        self.known = KnownExamples().extended(pool, read_linked)
        self.wordings = KnownWordings(list(map(wording, pool.texts)), untrained=())
        self._get_ready()

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """Choose a set from the question's database, or else the nearest questions of the best kinds."""
        found = Matches.none(len(questions), k)
        for row, (question, linked) in enumerate(zip(questions, read_linked(questions), strict=True)):
            if is_wordless(question):
                continue
            chances, own = self.chances(features_of(linked)), self.known.own_examples(question, linked)
            trust = self.known.trust(question, linked, own)
            copies, share = self.wordings.like(question.text)
            if copies:
                chances, trust = overridden(chances, trust, self.labels[copies], share)
            if own and own.needs_a_set:
                positions, worths = self.selector.choose(own, linked, chances, k)
            else:
                positions, worths = self._nearest_of_best_kinds(linked, chances, k)
            found.nearest[row, : len(positions)] = positions
            found.distance[row, : len(positions)] = as_distances(worths, trust)
        return found

    def state(self) -> State:
        """The kinds, the wordings, the n-grams, and what the choice keeps of the pool."""
        return {
            "kinds": kinds_as_lists(self.kinds),
            "labels": self.labels,
            "wordings": self.wordings.wordings,
            "features": self.features.state(),
            "known": self.known.state(),
        }

    def restore(self, state: State) -> None:
        """Take on what `state()` gave."""
        self.kinds, self.labels = kinds_from_lists(state["kinds"]), state["labels"]
        self.features = Bags(**state["features"])
        self.known = KnownExamples.from_state(state["known"])
        self.wordings = KnownWordings(state.get("wordings", []), untrained=())  # version 1 stored none
        self._get_ready()

    def _get_ready(self) -> None:
        labels = self.labels[: len(self.known.databases)]
        self.selector = SetSelector(self.kinds, labels, self.config)
        self.tfidf = TfidfCosines(self.features)
        self._members = group_positions(labels)

    def _nearest_of_best_kinds(self, question: Linked, chances: Floats, k: int) -> tuple[Ints, Floats]:
        """Examples of the best kinds, and their worths. Within a kind, the nearest by words come first."""
        ranking = self.selector.worths.best_of_pool(chances, k)
        cosines = self.known.whole.cosines.of(words_of(question))
        members = {entry.kind: self._members[entry.kind] for entry in ranking}
        nearest = {kind: some[top_k(cosines[some], k)] for kind, some in members.items()}
        return ranked_examples(ranking, nearest)


class SvmConfig(SelectionConfig):
    """The options of svm."""

    c: float = Field(3.0, gt=0, description="The cost of a margin's violation")
    sharpness: float = Field(12.0, gt=0, description="Margins are multiplied by it, and then become chances")
    most_kinds: int = Field(600, ge=1, description="Only the commonest kinds of query are predicted")


class Svm(KindClassifier):
    """A linear support vector machine on a question's n-grams, plain and masked.

    It tells each kind of query from all others. A softmax turns its margins into chances, from which the
    examples are chosen as by sps-plus.
    """

    config: SvmConfig

    def fit(self, pool: Pool) -> None:
        """Train one classifier for each of the commonest kinds."""
        super().fit(pool)
        self.predicted = top_k(np.bincount(self.labels), self.config.most_kinds)
        vectors = self.tfidf.vectors
        fitted = [
            _one_against_the_rest(vectors, self.labels == kind, self.config.c) for kind in self.predicted
        ]
        self.weights = csr_array(vstack([weights for weights, _ in fitted]).T)  # (features, kinds)
        self.biases = np.array([bias for _, bias in fitted])

    def chances(self, features: set[str]) -> Floats:
        """The softmax of the margins. A kind that is too rare to be predicted gets 0."""
        margins = weighted_sum_of_rows(self.weights, *self.tfidf.vector(features)) + self.biases
        chances = np.zeros(len(self.kinds))
        chances[self.predicted] = softmax(self.config.sharpness * margins, axis=0)
        return chances

    def state(self) -> State:
        """The base class's state, and the classifiers' weights."""
        own = {"predicted": self.predicted, "weights": self.weights, "biases": self.biases}
        return super().state() | own

    def restore(self, state: State) -> None:
        """Take on what `state()` gave."""
        super().restore(state)
        self.predicted, self.weights, self.biases = state["predicted"], state["weights"], state["biases"]


class VoteNeighboursConfig(SelectionConfig):
    """The options of vote-nn."""

    neighbours: int = Field(30, ge=1, description="How many of the nearest questions vote")
    power: float = Field(3.0, ge=0, description="A vote weighs its cosine to this power")


class VoteNeighbours(KindClassifier):
    """A vote of the nearest known questions, by the cosine of tf-idf over plain and masked n-grams.

    Each kind of query's share of the votes is its chance, from which the examples are chosen as by sps-plus.
    """

    config: VoteNeighboursConfig

    def chances(self, features: set[str]) -> Floats:
        """Each kind's share of the votes."""
        cosines = self.tfidf.of(features)
        nearest = top_k(cosines, self.config.neighbours)
        votes = np.bincount(self.labels[nearest], cosines[nearest] ** self.config.power, len(self.kinds))
        return votes / (votes.sum() or 1)


def _one_against_the_rest(vectors: csr_array, is_of_kind: Bools, c: float) -> tuple[csr_array, float]:
    """The row of weights and the bias of a classifier that tells one kind from all others."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    if is_of_kind.all() or not vectors.shape[1]:
        return csr_array((1, vectors.shape[1]), dtype=np.float32), float(is_of_kind.mean())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=c, dual=True, tol=0.1, random_state=0).fit(vectors, is_of_kind)
    weights = np.where(np.abs(svm.coef_) < _SMALLEST_WEIGHT, 0, svm.coef_)
    return csr_array(weights.astype(np.float32)), float(svm.intercept_[0])
