"""`align`: a column matcher that needs no transformer."""

from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from twinbench.core.arrays import Floats
from twinbench.core.table import Table
from twinbench.methods.columns.align.network import Scorer
from twinbench.methods.features.columns.lexicon import SYNONYMS_FILE, Lexicon
from twinbench.methods.features.columns.profiles import TableProfile
from twinbench.methods.features.columns.similarities import pair_features
from twinbench.methods.word_vectors.distilled import distilled_vectors
from twinbench.tasks.columns.contract import ColumnMatcher

_DIMENSIONS = 256
_REMEMBERED_TABLES = 64


class Align(ColumnMatcher):
    """Weighs the similarities of two columns' names and values, and lets the columns compete.

    Names are compared by spelling, abbreviations, synonyms and word vectors, and values by their cells,
    words, shapes and numbers. A score is the chance of a match, from 0 to 1. It reads any script, needs
    neither headers nor rows, and uses no transformer. Its weights were fitted on the development corpora and
    on unlabelled tables with their names disguised.
    """

    threshold = 0.8
    weights_file: ClassVar[Path] = Path(__file__).parent / "weights" / "align.json"

    @classmethod
    def inputs(cls, config: Any) -> dict[str, str | Path]:
        """The fitted weights, and the list of synonyms."""
        return {"weights": cls.weights_file, "synonyms": SYNONYMS_FILE}

    def prepare(self) -> None:
        """Load the weights and the word vectors. Once those are cached, this needs no torch."""
        self._lexicon = load_lexicon()
        self._scorer = Scorer.read(self.weights_file)
        self._recent: dict[Table, TableProfile] = {}

    def score(self, left: Table, right: Table) -> Floats:
        """The chance that each pair of columns is a match. Swapping the tables transposes the scores."""
        return self.score_profiles(self._recent_profile(left), self._recent_profile(right))

    def profile(self, table: Table) -> TableProfile:
        """Read a table once, for any number of calls to `score_profiles`."""
        return TableProfile.of(table, self._lexicon)

    def score_profiles(self, left: TableProfile, right: TableProfile) -> Floats:
        """As `score`, for two tables that `profile` has read."""
        return self._scorer.chances(partial(self.features, left, right), (left.width, right.width))

    def features(self, left: TableProfile, right: TableProfile, start: int, stop: int) -> Floats:
        """What the weights apply to, for the left columns from `start` to `stop`."""
        return pair_features(left, right, start, stop)

    def _recent_profile(self, table: Table) -> TableProfile:
        """One table is usually compared with many, so the latest profiles are kept."""
        if not self.context.use_cache:
            return self.profile(table)
        profile = self._recent.pop(table, None) or self.profile(table)
        self._recent[table] = profile
        if len(self._recent) > _REMEMBERED_TABLES:
            del self._recent[next(iter(self._recent))]
        return profile


def load_lexicon() -> Lexicon:
    """With the word vectors that are distilled from MiniLM."""
    vectors = distilled_vectors(_DIMENSIONS)
    return Lexicon(vectors.lookup, vectors.tokenizer.pieces)
