"""The TabSim paper's two supervised baselines, with scikit-learn's default settings as there."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config, Context, State
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.features.tfidf import BUCKETS, HashedTfidf, count
from twinbench.methods.features.tokens import keras_words, tokenize
from twinbench.methods.tables.foreign import foreign_offsets, learned_scripts, refuse_foreign
from twinbench.methods.tables.parameters import Hyperplane, Trees
from twinbench.methods.tables.parts import caption_and_cells, cell_text, require_both_labels
from twinbench.methods.tables.shared_cache import SharedCache
from twinbench.methods.tables.word_sums import WordVectorMethod
from twinbench.methods.word_vectors.vectors import WordVectors
from twinbench.tasks.tables.contract import LabelledPairs, TablePair, distinct_tables

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OFFSET_DIMENSIONS = 256
_SAMPLED_CHARACTERS = 200  # of each training text, to tell the scripts


class _Reading(NamedTuple):
    """What a text alone decides: its hashed words with their counts, and its mean word vector."""

    columns: Ints
    counts: Floats
    mean: Floats


class DifferenceClassifier(WordVectorMethod):
    """A scikit-learn classifier on the differences between two tables. Only its parameters are kept."""

    version = 2
    expand_by_default = True
    search_revision = 1
    cheap_to_fit = True
    parameters_class: ClassVar[type[Hyperplane | Trees]]

    def __init__(self, config: Config, context: Context) -> None:
        super().__init__(config, context)
        self._readings: SharedCache[str, _Reading] = SharedCache()  # of the training texts
        # Those of the training tables. None in a version 1 model, which splits words by Keras's rule alone.
        self.scripts: list[str] | None = []

    @abstractmethod
    def new_classifier(self) -> Any:
        """An unfitted scikit-learn estimator."""

    def prepare(self) -> None:
        """Load the word vectors and scikit-learn, so that neither is timed with the fit."""
        super().prepare()
        self.new_classifier()

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        """Fit the idf of captions and of cells, and then the classifier."""
        require_both_labels(train)
        tables, sides = distinct_tables(train.pairs)
        captions, cells = _texts(tables)
        starts = " ".join(text[:_SAMPLED_CHARACTERS] for text in captions + cells)
        self.scripts = learned_scripts(set(tokenize(starts)))
        views = [self._read(texts, keep=True) for texts in (captions, cells)]
        self.tfidfs = [HashedTfidf.from_counts(counts) for counts, _ in views]
        classifier = self.new_classifier().fit(self._differences(views, sides), train.labels)
        self.parameters = self.parameters_class.of(classifier)

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """The probability of "similar", lowered as far as the tables differ in words of unknown scripts."""
        if not pairs:
            return np.zeros(0)
        tables, sides = distinct_tables(pairs)
        scores = self.parameters.predict(self.features(tables, sides))
        if self.scripts is None:
            return scores
        texts = list(map(caption_and_cells, tables))
        offsets = foreign_offsets(texts, self.scripts, self.vectors, _OFFSET_DIMENSIONS)
        apart = np.square(offsets[sides[:, 0]] - offsets[sides[:, 1]]).sum(axis=1)
        return np.asarray(scores * np.maximum(1 - apart, 0))

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Only a model of version 1 refuses any: those in a script that it wasn't trained on."""
        if self.scripts is None:
            cells = self.tfidfs[1]
            refuse_foreign(tables, lambda words: cells.transform_seen([" ".join(words)]).nnz > 0)

    def features(self, tables: Sequence[Table], sides: Ints) -> csr_array:
        """For each pair of `sides`, the absolute differences of the two tables' tf-idf and mean word vectors.

        Those of the captions come first, and then those of the cells.
        """
        return self._differences([self._read(texts) for texts in _texts(tables)], sides)

    def state(self) -> State:
        """Arrays and plain values only."""
        return super().state() | {
            "caption_tfidf": self.tfidfs[0].state(),
            "cell_tfidf": self.tfidfs[1].state(),
            "scripts": self.scripts,
            "parameters": dict(vars(self.parameters)),
        }

    def restore(self, state: State) -> None:
        """Take on a stored model, once it is checked. Version 1 holds a scikit-learn estimator."""
        try:
            self.vectors = WordVectors.from_state(state["vectors"], as_fitted=True)
            self.tfidfs = [HashedTfidf.from_state(state[name]) for name in ("caption_tfidf", "cell_tfidf")]
            self.scripts = state.get("scripts")
            if "classifier" in state:
                self.parameters = self.parameters_class.of(state["classifier"])
            else:
                self.parameters = self.parameters_class(**state["parameters"])
            if any(len(tfidf.idf) != len(tfidf.seen) + 1 for tfidf in self.tfidfs):
                raise ValueError("its idf doesn't fit its words")
            self.parameters.check(sum(len(tfidf.seen) + self.vectors.dimensions for tfidf in self.tfidfs))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise UserError(f"The model's classifier is damaged ({error}). Train it again.") from error

    def _read(self, texts: Sequence[str], keep: bool = False) -> tuple[csr_array, Floats]:
        """Each text's counts of hashed words, and its mean word vector."""
        from scipy.sparse import csr_array

        if self.scripts is None:
            return self.tfidfs[0].count(texts), self.mean_vectors(texts, keras_words)
        known = self._readings if self.context.use_cache else {}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        counts = count(new)
        parts = (np.split(array, counts.indptr[1:-1]) for array in (counts.indices, counts.data))
        fresh = dict(zip(new, map(_Reading, *parts, self.mean_vectors(new)), strict=True))
        columns, values, means = zip(*(fresh.get(text) or known[text] for text in texts), strict=True)
        if keep:
            known.update(fresh)
        ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        shape = len(texts), BUCKETS
        return csr_array((np.concatenate(values), np.concatenate(columns), ends), shape), np.array(means)

    def _differences(self, views: Sequence[tuple[csr_array, Floats]], sides: Ints) -> csr_array:
        from scipy.sparse import csr_array, hstack

        blocks = []
        for tfidf, (counts, means) in zip(self.tfidfs, views, strict=True):
            blocks += [tfidf.weigh_seen(counts), csr_array(means)]
        vectors = hstack(blocks, format="csr", dtype=np.float32)
        return abs(vectors[sides[:, 0]] - vectors[sides[:, 1]])


def _texts(tables: Sequence[Table]) -> tuple[list[str], list[str]]:
    return [table.caption for table in tables], [cell_text(table) for table in tables]


class Logistic(DifferenceClassifier):
    """Logistic regression on differences of tf-idf and word vectors.

    A caption and the cells are each a tf-idf vector and a mean word vector. The classifier sees the absolute
    differences between the two tables, and the score is its probability of "similar".
    """

    parameters_class = Hyperplane

    def new_classifier(self) -> Any:
        """With an L2 penalty of 1."""
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression()


class Forest(DifferenceClassifier):
    """Random forest on differences of tf-idf and word vectors.

    A caption and the cells are each a tf-idf vector and a mean word vector. The 100 trees see the absolute
    differences between the two tables, and the score is their mean probability of "similar".
    """

    parameters_class = Trees

    def new_classifier(self) -> Any:
        """Seeded by the run."""
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(random_state=self.context.seed)
