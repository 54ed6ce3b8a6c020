"""How far the values alone go."""

from collections.abc import Sequence

from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.methods.columns.base import (
    Column,
    CompetitionOption,
    MatcherConfig,
    SimilarityMatcher,
    ThresholdOption,
)
from twinbench.methods.columns.ngrams import ngram_cosines
from twinbench.methods.features.cells import ranked

_CELL_CHARACTERS = 100


class ValuesConfig(MatcherConfig):
    """The options of `column-values`."""

    values: int = Field(500, ge=1, description="The most distinct cells that are read of a column")
    shortest: int = Field(3, ge=1, le=3, description="The shortest n-gram, in characters")
    longest: int = Field(3, ge=3, description="The longest")
    competition: CompetitionOption = "assignment"
    threshold: ThresholdOption = 0.032


class ValuesMatcher(SimilarityMatcher):
    """Control: the tf-idf cosine of the character n-grams in two columns' commonest values.

    It reads no name, so it can't place a column that is empty.
    """

    config: ValuesConfig

    def similarities(self, left: Sequence[Column], right: Sequence[Column]) -> Floats:
        """The cosines of the values, with the idf of the two tables' columns."""
        left_texts, right_texts = (list(map(self._text, side)) for side in (left, right))
        return ngram_cosines(left_texts, right_texts, (self.config.shortest, self.config.longest))

    def _text(self, column: Column) -> str:
        return " ".join(cell[:_CELL_CHARACTERS] for cell in ranked(column[1:])[: self.config.values])
