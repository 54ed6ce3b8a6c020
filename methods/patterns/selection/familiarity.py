"""How far a question is worded as the known ones are."""

import math
from bisect import bisect_right
from collections.abc import Iterable

import numpy as np

from twinbench.methods.patterns.linking import Link, Linked
from twinbench.methods.patterns.selection.bags import Bags
from twinbench.methods.patterns.selection.terms import linked_words, word_pairs_of, words_of

# A term is wholly known if this share of the questions has it. In a large pool, any word occurs once.
_COMMON_SHARE = 0.01
# A logistic regression, fitted on development pools to tell their questions from small talk and noise.
_KNOWN_WORDS, _UNKNOWN_WORDS, _KNOWN_PAIRS, _UNKNOWN_PAIRS = 3.3, -2.3, 3.7, -1.1
_EACH_NAME, _MOST_NAMES = 1.8, 2
_LOG_ODDS_OF_A_TYPICAL_QUESTION = 5.8
# A question is doubted if under this share of the known ones are as short.
_SHORTEST_SHARE = 0.1


class Familiarity:
    """Scores how like some known questions a new one is, given their words and word pairs."""

    def __init__(self, words: Bags, pairs: Bags) -> None:
        self._word_counts = dict(zip(words.terms, words.counts().tolist(), strict=True))
        self._pair_counts = dict(zip(pairs.terms, pairs.counts().tolist(), strict=True))
        self._common = math.log1p(max(1, _COMMON_SHARE * words.matrix.shape[0]))
        self._lengths = np.sort(np.diff(words.matrix.indptr)).tolist()

    def score(self, question: Linked, is_known: bool = False) -> float:
        """Higher is more familiar. If the question `is_known`, its own terms are taken out of the counts.

        A value may be anything, and counts neither way. A name of the schema is a known word.
        """
        names = linked_words(question, Link.TABLE, Link.COLUMN, Link.PART)
        words, pairs = linked_words(question, Link.NONE) - names, word_pairs_of(question)
        known_words = self._known(words, self._word_counts, is_known)
        known_pairs = self._known(pairs, self._pair_counts, is_known)
        as_short = (bisect_right(self._lengths, len(words_of(question))) + 1) / (len(self._lengths) + 1)
        return (
            _KNOWN_WORDS * math.log1p(known_words + len(names))
            + _UNKNOWN_WORDS * math.log1p(len(words) - known_words)
            + _KNOWN_PAIRS * math.log1p(known_pairs)
            + _UNKNOWN_PAIRS * math.log1p(len(pairs) - known_pairs)
            + _EACH_NAME * min(len(names), _MOST_NAMES)
            + min(0, math.log(as_short / _SHORTEST_SHARE))
        )

    def _known(self, terms: Iterable[str], counts: dict[str, int], is_known: bool) -> float:
        others = (max(counts.get(term, 0) - is_known, 0) for term in terms)
        return math.fsum(min(1, math.log1p(count) / self._common) for count in others)


def trust(score: float, typical_score: float) -> float:
    """Twice the probability that a question with this familiarity is meant for the pool, but at most 1."""
    log_odds = _LOG_ODDS_OF_A_TYPICAL_QUESTION + score - typical_score
    return min(1.0, 1 + math.tanh(log_odds / 2))
