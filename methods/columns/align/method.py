"""`align`: a column matcher that needs no transformer."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.table import Table
from twinbench.methods.columns.align.name_guesser import NameGuesser
from twinbench.methods.columns.align.network import Scorer
from twinbench.methods.columns.align.reading import all_similarities, load_lexicon, read_profile
from twinbench.methods.features.columns.profiles import TableProfile
from twinbench.methods.features.columns.similarities import pair_traits
from twinbench.methods.features.columns.wordnet import ANTONYMS_FILE, SYNONYMS_FILE
from twinbench.tasks.columns.contract import ColumnMatcher

GUESSER_FILE = Path(__file__).parent / "weights" / "name-guesser.npz"
_REMEMBERED_TABLES = 64


class Align(ColumnMatcher):
    """Weighs the similarities of two columns' names and values, and lets the columns compete.

    Names are compared by spelling, abbreviations, synonyms and word vectors, and values by their cells,
    words, shapes and numbers. A score is the chance of a match, from 0 to 1. It reads any script, needs
    neither headers nor rows, and uses no transformer. Its weights were fitted on the development corpora and
    on unlabelled tables with their names disguised.
    """

    threshold = 0.8
    scorer_file: ClassVar[Path] = GUESSER_FILE.with_name("align.npz")

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str | Path]:
        """The fitted weights, and the lists of words."""
        return {path.name: path for path in (cls.scorer_file, GUESSER_FILE, SYNONYMS_FILE, ANTONYMS_FILE)}

    def prepare(self) -> None:
        """Load the weights and the word vectors. Once those are cached, this needs no torch."""
        self._lexicon = load_lexicon()
        self._guesser = NameGuesser.read(GUESSER_FILE)
        self._scorer = Scorer.read(self.scorer_file)
        self._recent: dict[Table, TableProfile] = {}

    def score(self, left: Table, right: Table) -> Floats:
        """The chance that each pair of columns is a match. Swapping the tables transposes the scores."""
        return self.score_profiles(self._recent_profile(left), self._recent_profile(right))

    def profile(self, table: Table) -> TableProfile:
        """Read a table once, for any number of calls to `score_profiles`."""
        return read_profile(table, self._lexicon, self._guesser)

    def score_profiles(self, left: TableProfile, right: TableProfile) -> Floats:
        """As `score`, for two tables that `profile` has read."""
        similarities_of, traits_of = partial(all_similarities, left, right), partial(pair_traits, left, right)
        chances = self._scorer.chances(similarities_of, traits_of, (left.width, right.width))
        # Nothing is known of a column with neither a name nor values.
        return np.asarray(chances * np.outer(left.traits.any(axis=0), right.traits.any(axis=0)))

    def _recent_profile(self, table: Table) -> TableProfile:
        """One table is usually compared with many, so the latest profiles are kept."""
        if not self.context.use_cache:
            return self.profile(table)
        profile = self._recent.pop(table, None) or self.profile(table)
        self._recent[table] = profile
        if len(self._recent) > _REMEMBERED_TABLES:
            del self._recent[next(iter(self._recent))]
        return profile
