"""Vectors that compare words by their characters alone, for words that a model can't represent."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.methods.features.runs import group_means
from twinbench.methods.features.scripts import is_wide
from twinbench.methods.features.tokens import character_ngrams

# Shorter n-grams are mostly endings, which any two texts of a language share.
_NGRAM = 4
_MOST_LETTERS = 32
_BLOCK = 4096


def noise(keys: Iterable[str], dimensions: int) -> Ints:
    """Uniform 16-bit integers, (keys, dimensions). A row depends on its key alone."""
    encoded = (key.encode(errors="surrogatepass") for key in keys)
    content = b"".join(hashlib.shake_128(key).digest(2 * dimensions) for key in encoded)
    return np.frombuffer(content, "<i2").reshape(-1, dimensions)


def spelling_vectors(words: Sequence[str], dimensions: int) -> Floats:
    """Unit float32 vectors, (words, dimensions). A cosine estimates two words' share of common n-grams."""
    vectors = np.empty((len(words), dimensions), np.float32)
    for start in range(0, len(words), _BLOCK):
        rows: dict[str, int] = {}
        grams = [
            [rows.setdefault(gram, len(rows)) for gram in _grams(word)]
            for word in words[start : start + _BLOCK]
        ]
        counts = np.array([len(each) for each in grams])
        vectors[start : start + _BLOCK] = group_means(noise(rows, dimensions), np.concatenate(grams), counts)
    return unit_rows(vectors)


def _grams(word: str) -> list[str]:
    marked = f"<{word[:_MOST_LETTERS]}>"
    ngrams = character_ngrams(marked, _NGRAM)
    return list(dict.fromkeys([f"<{word}>", *ngrams, *filter(is_wide, marked)]))
