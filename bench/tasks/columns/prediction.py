"""A matcher's scores for each pair of tables, and the frame in which the runner keeps them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinbench.core.arrays import Bools, Floats
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables


@dataclass(frozen=True)
class ScoredPair:
    """A pair of tables with its labels and its scores. Each array is (left columns, right columns).

    Attributes:
        tables: The ids and the group.
        truth: Which pairs of columns match.
        judged: Which have a label.
        scores: Minus infinity where a pair isn't judged.
        thresholds: A pair of columns is declared a match where its score is above its own entry here.
    """

    tables: MatchedTables
    truth: Bools
    judged: Bools
    scores: Floats
    thresholds: Floats

    @property
    def declared(self) -> Bools:
        """The judged pairs of columns that the matcher calls a match."""
        return self.scores > self.thresholds

    def rank_range(self, row: int, column: int) -> tuple[int, int]:
        """The first and the last rank, from 1, that a judged pair shares among those of its left column."""
        scores = self.scores[row]
        return 1 + int(np.sum(scores > scores[column])), int(np.sum(scores >= scores[column]))


def frame_of(corpus: ColumnCorpus, answers: Iterable[tuple[Floats, float | Floats]]) -> pd.DataFrame:
    """A row for each judged pair of columns, from the scores and the threshold of each pair of tables."""
    parts = []
    for item, (pair, (scores, threshold)) in enumerate(zip(corpus.pairs, answers, strict=True)):
        judged = corpus.labels(pair)[1]
        left, right = np.nonzero(judged)
        thresholds = np.broadcast_to(threshold, scores.shape)[judged].astype(float)
        parts.append((np.full(len(left), item), left, right, scores[judged], thresholds))
    columns = (np.concatenate(column) for column in zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(("item", "left", "right", "score", "threshold"), columns, strict=True)))


def scored_pairs(corpus: ColumnCorpus, frame: pd.DataFrame) -> Iterator[ScoredPair]:
    """What frame_of() was given, with the labels, in the order of the corpus's pairs."""
    bounds = np.searchsorted(frame["item"].to_numpy(), np.arange(len(corpus.pairs) + 1))
    all_scores, all_thresholds = frame["score"].to_numpy(), frame["threshold"].to_numpy()
    for pair, start, end in zip(corpus.pairs, bounds[:-1], bounds[1:], strict=True):
        truth, judged = corpus.labels(pair)
        scores, thresholds = np.full(truth.shape, -np.inf), np.full(truth.shape, np.inf)
        scores[judged], thresholds[judged] = all_scores[start:end], all_thresholds[start:end]
        yield ScoredPair(pair, truth, judged, scores, thresholds)
