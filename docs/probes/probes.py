"""Built-in methods with one thing changed, to find why a figure differs from the TabSim paper's."""

import numpy as np

from twinbench.methods.tables.classifiers import Forest, Logistic
from twinbench.methods.tables.google_fusion import GoogleFusion
from twinbench.methods.tables.tabsim import TabSim
from twinbench.methods.tables.tabsim.model import TabSimModel
from twinbench.methods.word_vectors.vector_kinds import MEAN_LENGTH, RandomVectors


class FusionAtHighThreshold(GoogleFusion):
    """google-fusion's own scores, cut where the paper's precision and recall are."""

    fixed_threshold = 0.82


class WithoutVectors:
    def mean_vectors(self, texts, *how):
        return np.zeros((len(texts), 1))


class LogisticOnTfidf(WithoutVectors, Logistic):
    """lr without word vectors."""


class ForestOnTfidf(WithoutVectors, Forest):
    """rf without word vectors."""


class KerasVectors(RandomVectors):
    def lookup(self, words):
        reach = MEAN_LENGTH * (3 / self.dimensions) ** 0.5
        return super().lookup(words) * (0.05 / reach)


class TabSimSmallNoise(TabSim):
    """From Keras's initial embedding: uniform within ±0.05."""

    def prepare(self):
        self.model = TabSimModel(self.config, KerasVectors(200, self.context.seed))
