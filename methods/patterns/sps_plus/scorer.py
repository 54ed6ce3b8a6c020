"""The two models as one: from a question to the chance of each kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Context, State
from twinbench.methods.patterns.encoding import random_stream, softmax
from twinbench.methods.patterns.linking import Linked
from twinbench.methods.patterns.selection.kinds import Kind, kinds_as_lists, kinds_from_lists
from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.forward import TrainedNetwork, learned_rows
from twinbench.methods.patterns.sps_plus.ngrams import NgramModel
from twinbench.methods.patterns.sps_plus.parts import membership, parts_to_learn
from twinbench.methods.patterns.sps_plus.reading import RARE, Questions
from twinbench.methods.patterns.sps_plus.training_rows import TrainingRows
from twinbench.methods.word_vectors.vectors import WordVectors

_FEWEST_OCCURRENCES = 5  # of a word that gets a learned vector beside its pretrained one
_SOFTENING = 0.85  # both models are too sure of what they were trained on


@dataclass(frozen=True)
class KindScorer:
    """A kind's score is its prior and the sum of its parts', which are linear in both models' vectors."""

    network: TrainedNetwork
    ngrams: NgramModel
    kinds: list[Kind]
    parts: list[str]
    heads: Floats  # (parts, the network's vector + 1 for the bias + the n-gram vector)
    priors: Floats  # of the kinds that were learnt. Later ones have none.

    @classmethod
    def fit(
        cls,
        config: SpsPlusConfig,
        context: Context,
        vectors: WordVectors,
        rows: Sequence[Linked],
        kinds: list[Kind],
        labels: Ints,
        without_schema: Ints,
    ) -> Self:
        """Train each model alone, and weigh their scores. The last two arguments are as in `TrainingRows`."""
        from twinbench.methods.patterns.sps_plus.fitting import PRIOR_WEIGHT, train_network

        count = len(without_schema)
        sizes = np.bincount(labels[:count])
        parts = parts_to_learn(kinds, sizes, config.constituents)
        examples = TrainingRows(
            labels, without_schema, membership(kinds, parts), np.log(sizes, dtype=np.float32)
        )
        questions = Questions(rows, config.shapes)
        words = questions.frequent_words(count, _FEWEST_OCCURRENCES) if config.learned_vectors else []
        learned = learned_rows(words)
        word_rows = np.array([learned.get(word, RARE) for word in questions.words], dtype=np.int64)
        weights = dict(
            train_network(config, context, questions, examples, vectors.lookup(questions.words), word_rows)
        )
        heads = np.column_stack([weights.pop("heads.weight"), weights.pop("heads.bias")])
        ngrams, ngram_heads, share = NgramModel([], np.zeros((0, 0), np.float32)), heads[:, :0], 1.0
        if config.ngrams:
            ngrams, ngram_heads = NgramModel.fit(rows, examples, random_stream(context.seed, "n-grams"))
            share = network_share(count / len(kinds))
        both = _SOFTENING * np.hstack([share * heads, (1 - share) * ngram_heads])
        priors = _SOFTENING * (share * PRIOR_WEIGHT + 1 - share) * examples.log_sizes
        return cls(TrainedNetwork(words, weights), ngrams, kinds, parts, both, priors)

    def chances(self, questions: Sequence[Linked], encoded: Floats) -> Floats:
        """(questions, kinds), given the network's vectors of the questions."""
        features = np.hstack([encoded, np.ones((len(encoded), 1)), self.ngrams.encode(questions)])
        weights, priors = self._by_kind
        return softmax(features @ weights + priors, axis=1)

    @cached_property
    def _by_kind(self) -> tuple[Floats, Floats]:
        weights = membership(self.kinds, self.parts) @ self.heads.astype(float)
        # "No answer" has no parts to be scored by, so it can't be predicted unless it was learnt.
        later = [0 if kind.pattern else -np.inf for kind in self.kinds[len(self.priors) :]]
        return np.ascontiguousarray(weights.T), np.r_[self.priors, later]

    def state(self) -> State:
        """What `from_state` reads."""
        kinds = kinds_as_lists(self.kinds)
        models = {"network": self.network.state(), "ngrams": self.ngrams.state()}
        return models | {"kinds": kinds, "parts": self.parts, "heads": self.heads, "priors": self.priors}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The scorer whose `state()` this is."""
        kinds = kinds_from_lists(state["kinds"])
        network, ngrams = TrainedNetwork(**state["network"]), NgramModel(**state["ngrams"])
        return cls(network, ngrams, kinds, state["parts"], state["heads"], state["priors"])


def network_share(questions_per_kind: float) -> float:
    """The network's share of the joint score. It needs more examples of a kind than a linear model does."""
    return float(min(0.75, 0.35 + 0.07 * np.log(questions_per_kind)))
