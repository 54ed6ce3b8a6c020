"""The TabSim paper's two supervised baselines, with scikit-learn's default settings as there."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.methods.tables.parts import cell_text, require_both_labels
from twinbench.methods.tables.word_sums import WordVectorMethod
from twinbench.methods.text.tfidf import HashedTfidf
from twinbench.tasks.tables.contract import LabelledPairs, TablePair, distinct_tables


class DifferenceClassifier(WordVectorMethod):
    @abstractmethod
    def new_classifier(self) -> BaseEstimator: ...

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        require_both_labels(train)
        tables = train.tables
        self.caption_tfidf = HashedTfidf.fit([table.caption for table in tables])
        self.cell_tfidf = HashedTfidf.fit([cell_text(table) for table in tables])
        self.classifier = self.new_classifier().fit(self.features(train.pairs), train.labels)

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        if not pairs:
            return np.zeros(0)
        probabilities: Floats = self.classifier.predict_proba(self.features(pairs))
        return probabilities[:, 1]

    def features(self, pairs: Sequence[TablePair]) -> csr_array:
        """Absolute differences of the captions' tf-idf and mean word vector, then of the cells'."""
        tables, sides = distinct_tables(pairs)
        blocks = []
        for tfidf, texts in (
            (self.caption_tfidf, [table.caption for table in tables]),
            (self.cell_tfidf, [cell_text(table) for table in tables]),
        ):
            blocks += [tfidf.transform_seen(texts), csr_array(self.mean_vectors(texts))]
        vectors = hstack(blocks, format="csr", dtype=np.float32)
        return abs(vectors[sides[:, 0]] - vectors[sides[:, 1]])

    def state(self) -> State:
        return super().state() | {
            "caption_tfidf": self.caption_tfidf.state(),
            "cell_tfidf": self.cell_tfidf.state(),
            "classifier": self.classifier,
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        self.caption_tfidf = HashedTfidf.from_state(state["caption_tfidf"])
        self.cell_tfidf = HashedTfidf.from_state(state["cell_tfidf"])
        self.classifier = state["classifier"]


class Logistic(DifferenceClassifier):
    """Logistic regression on differences of tf-idf and word vectors.

    A caption and the cells are each a tf-idf vector and a mean word vector. The classifier sees the absolute
    differences between the two tables, and the score is its probability of "similar".
    """

    def new_classifier(self) -> BaseEstimator:
        return LogisticRegression()


class Forest(DifferenceClassifier):
    """Random forest on differences of tf-idf and word vectors.

    A caption and the cells are each a tf-idf vector and a mean word vector. The 100 trees see the absolute
    differences between the two tables, and the score is their mean probability of "similar".
    """

    def new_classifier(self) -> BaseEstimator:
        return RandomForestClassifier(random_state=self.context.seed)
