"""The base of matchers that work out a similarity for each pair of columns, and then let them compete."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Config, Context
from twinbench.core.table import Table
from twinbench.methods.columns.competition import Competition, assigned_first, softly_contested
from twinbench.tasks.columns.contract import ColumnMatcher

Column: TypeAlias = tuple[str, ...]  # the header cell, then the others


# Each matcher's config gives these options its own defaults, which the development corpora chose.
CompetitionOption = Annotated[Competition, Field(description="How columns compete: none, assignment or soft")]
StrengthOption = Annotated[float, Field(ge=0, description="Of soft competition")]
TemperatureOption = Annotated[
    float, Field(gt=0, description="Of soft competition, on the scale of the scores")
]
ThresholdOption = Annotated[float, Field(description="Two columns are declared a match above this score")]


class MatcherConfig(Config):
    """The options of every such matcher."""

    competition: CompetitionOption = "soft"
    strength: StrengthOption = 1
    temperature: TemperatureOption = 0.1
    threshold: ThresholdOption = 0.5


class SimilarityMatcher(ColumnMatcher):
    """Define `similarities`. The order of a table's columns can't reach it, and so can't break a tie."""

    config: MatcherConfig

    def __init__(self, config: MatcherConfig, context: Context) -> None:
        super().__init__(config, context)
        self.threshold = config.threshold

    @abstractmethod
    def similarities(self, left: Sequence[Column], right: Sequence[Column]) -> Floats:
        """A similarity for each pair, (left, right), mostly from 0 to 1. Sides are distinct and sorted."""

    def score(self, left: Table, right: Table) -> Floats:
        """The similarities after the competition. Equal columns of one table get equal scores."""
        (left_columns, rows), (right_columns, columns) = _distinct(left), _distinct(right)
        scores = np.asarray(self.similarities(left_columns, right_columns), dtype=float)
        if self.config.competition == "assignment":
            scores = assigned_first(scores)
        elif self.config.competition == "soft":
            scores = softly_contested(scores, self.config.strength, self.config.temperature)
        return scores[np.ix_(rows, columns)]


def _distinct(table: Table) -> tuple[list[Column], list[int]]:
    """The distinct columns in sorted order, and where each of the table's stands among them."""
    columns = table.columns
    positions = {column: position for position, column in enumerate(sorted(set(columns)))}
    return list(positions), [positions[column] for column in columns]
