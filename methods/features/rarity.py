"""How rare words are in English at large, judged by their places in BERT's vocabulary."""

from collections.abc import Sequence

import numpy as np

# The vocabulary lists single characters first, and from about here whole words by falling frequency.
_FIRST_WORD = 1900
_COMMONEST, _RAREST = 100, 90_000  # ranks; the last is that of a word which the vocabulary lacks


def word_rarities(pieces: Sequence[str]) -> dict[str, float]:
    """The rarity of each piece of BERT's uncased vocabulary: about 0.1 for "the", and below 1 for all."""
    # By Zipf's law, the logarithm of a word's rank stands in for its idf.
    ranks = np.maximum(np.arange(len(pieces)) - _FIRST_WORD, _COMMONEST)
    rarities = np.log(2 * ranks / _COMMONEST) / np.log(2 * _RAREST / _COMMONEST)
    return dict(zip(pieces, rarities.tolist(), strict=True))
