"""How far the names alone go."""

from collections.abc import Sequence

from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.methods.columns.base import Column, MatcherConfig, SimilarityMatcher, ThresholdOption
from twinbench.methods.columns.ngrams import ngram_cosines
from twinbench.methods.features.columns.headers import header_words


class NamesConfig(MatcherConfig):
    """The options of `column-names`."""

    shortest: int = Field(3, ge=1, le=4, description="The shortest n-gram, in characters")
    longest: int = Field(4, ge=4, description="The longest")
    threshold: ThresholdOption = 0


class NamesMatcher(SimilarityMatcher):
    """Control: the tf-idf cosine of the character n-grams in two columns' names.

    Names are split at camel case and punctuation first. It reads no value, so it is at chance on tables
    without headers.
    """

    config: NamesConfig

    def similarities(self, left: Sequence[Column], right: Sequence[Column]) -> Floats:
        """The cosines of the names, with the idf of the two tables' names."""
        left_names, right_names = (
            [" ".join(header_words(each[0])) for each in side] for side in (left, right)
        )
        return ngram_cosines(left_names, right_names, (self.config.shortest, self.config.longest))
