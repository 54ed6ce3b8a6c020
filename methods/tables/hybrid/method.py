"""The method. SciPy, scikit-learn and torch load only when it is prepared or restored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context, State
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder
from twinbench.methods.tables.foreign import refuse_foreign
from twinbench.methods.tables.hybrid.config import HybridConfig
from twinbench.methods.tables.hybrid.embeddings import (
    TEXT_WEIGHTS,
    embed,
    embed_tables,
    readings_with,
    recipe_for,
)
from twinbench.methods.tables.hybrid.profiles import Profiler
from twinbench.methods.tables.outline import Outline
from twinbench.methods.tables.parts import require_both_labels
from twinbench.methods.tables.sketch.retriever import SketchRetriever
from twinbench.methods.tables.sketch.text_search import ParsedText
from twinbench.methods.tables.sketch.vocabulary import Vocabulary
from twinbench.methods.tables.sketch.weighting import SketchRecipe
from twinbench.methods.word_vectors.vectors import WordVectors
from twinbench.tasks.tables.contract import LabelledPairs, TableMethod, TablePair

if TYPE_CHECKING:
    from twinbench.methods.tables.hybrid.model import PairClassifier
    from twinbench.methods.tables.hybrid.version_1.model import FirstVersion

# Where nearly all pairs have captions, the model for the others learns from this many, to save time.
_MOST_FOR_STAND_IN = 400


class Hybrid(TableMethod):
    """`sketch`'s signals with a sentence encoder's.

    For pairs, a logistic regression with no negative weight, over shared words, names, numbers and cells,
    embeddings and word-to-word matches. A second model scores the pairs that lack a caption. For lakes, where
    there are no labels, `sketch`'s search with embeddings of each table and of its columns. The order of
    columns and of data rows makes no difference.
    """

    config: HybridConfig
    version = 2
    search_revision = 1
    cheap_to_fit = True
    rival_options = ("encoder",)
    text_weights = TEXT_WEIGHTS

    def __init__(self, config: HybridConfig, context: Context) -> None:
        super().__init__(config, context)
        self.models: dict[str, PairClassifier] = {}  # "bare", and "captioned" if training had captions
        self._first_version: FirstVersion | None = None

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The encoder's revision, or the digest of its folder."""
        return encoder_inputs(config.encoder)

    @classmethod
    def retriever_class(cls) -> type[SketchRetriever]:
        """The index of sketches. A trained model re-ranks instead: see `prefers_reranking`."""
        return SketchRetriever

    @property
    def prefers_reranking(self) -> bool:
        """True once it has learned from labels, so that a trained model searches by its own scores."""
        return bool(self.models or self._first_version)

    @property
    def recipe(self) -> SketchRecipe:
        """How its readings become sketches."""
        return recipe_for(self.profiler.encoder)

    def prepare(self) -> None:
        """Load the encoder and the word vectors."""
        import twinbench.methods.tables.hybrid.model  # noqa: F401 (so that fit() isn't timed with its imports)

        config, encoder = self.config, load_encoder(self.config.encoder)
        vectors = config.load_vectors(min(config.dimensions, encoder.dimensions), self.context)
        self.profiler = Profiler(encoder, Vocabulary.distilled(config.encoder), vectors)

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """For search: a reading for each table."""
        if not tables:
            return []
        embeddings = embed_tables(tables, list(map(Outline.of, tables)), self.profiler.encoder, self.context)
        return readings_with(tables, embeddings, self.profiler.vocabulary)

    def read_texts(self, texts: Sequence[str]) -> list[ParsedText]:
        """Parse texts for search. A text's embedding is compared with both of a table's embeddings."""
        embeddings = embed([text.strip() for text in texts], self.profiler.encoder, self.context)
        return [
            ParsedText.of(text, self.profiler.vocabulary, np.tile(embedding, 2))
            for text, embedding in zip(texts, embeddings, strict=True)
        ]

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Only a model of the first version refuses any: those in other scripts."""
        if self._first_version:
            refuse_foreign(tables)

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        """Learn from `train` alone."""
        from twinbench.methods.tables.hybrid.model import PairClassifier, ProfiledPairs

        require_both_labels(train)
        everything = np.arange(len(train))
        captioned = np.array(list(map(_captioned, train.pairs)))
        bare = everything
        if captioned.mean() > 0.95:
            bare = np.concatenate(
                [everything[train.labels == label][: _MOST_FOR_STAND_IN // 2] for label in (0, 1)]
            )
        training = {
            "bare": (_without_captions([train.pairs[row] for row in bare.tolist()]), train.labels[bare])
        }
        if captioned.any():
            training["captioned"] = list(train.pairs), train.labels
        self.models = {
            name: PairClassifier.fit(
                ProfiledPairs.of(pairs, self.profiler, self.context), labels, self.config
            )
            for name, (pairs, labels) in training.items()
        }

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """The probability that each pair is similar. A caption counts only if both tables have one."""
        if not (self.models or self._first_version):
            raise UserError(
                "hybrid scores pairs only once it is trained on labelled pairs, which a lake doesn't have. "
                "Train it on a folder with pairs.csv, or use `sketch`."
            )
        reads_captions = bool(self._first_version) or "captioned" in self.models
        captioned = np.array([reads_captions and _captioned(pair) for pair in pairs], bool)
        scores = np.zeros(len(pairs))
        for name, chosen in (("captioned", captioned), ("bare", ~captioned)):
            if part := [pairs[row] for row in np.flatnonzero(chosen).tolist()]:
                scores[chosen] = self._predict(name, _without_captions(part) if name == "bare" else part)
        return scores

    def state(self) -> State:
        """The classifiers, the word vectors and the encoder's digest. The encoder's weights aren't saved."""
        if self._first_version:
            return self._first_version.state
        return {
            "encoder": self.profiler.encoder.identity.digest,
            "vocabulary": dict(vars(self.profiler.vocabulary)),
            "vectors": self.profiler.vectors.state(),
            "models": {name: model.state() for name, model in self.models.items()},
        }

    def restore(self, state: State) -> None:
        """From a state of this version or of the first."""
        if "models" not in state:
            from twinbench.methods.tables.hybrid.version_1.model import FirstVersion

            self._first_version = FirstVersion(state, self.config.without)
            return
        from twinbench.methods.tables.hybrid.model import PairClassifier

        encoder = load_encoder(self.config.encoder, state["encoder"])
        vocabulary = Vocabulary(**state["vocabulary"])
        self.profiler = Profiler(encoder, vocabulary, WordVectors.from_state(state["vectors"]))
        self.models = {name: PairClassifier.from_state(model) for name, model in state["models"].items()}

    def _predict(self, name: str, pairs: Sequence[TablePair]) -> Floats:
        if self._first_version:
            return self._first_version.predict(name, pairs, self.context)
        from twinbench.methods.tables.hybrid.model import ProfiledPairs

        return self.models[name].predict(ProfiledPairs.of(pairs, self.profiler, self.context), self.config)


def _captioned(pair: TablePair) -> bool:
    return all(table.caption.strip() for table in pair)


def _without_captions(pairs: Sequence[TablePair]) -> list[TablePair]:
    return [(replace(left, caption=""), replace(right, caption="")) for left, right in pairs]
