"""Okapi BM25: a document's score is the sum, over the query's terms, of `idf` times `saturation`."""

import numpy as np

from twinbench.core.arrays import Floats, Ints

K1, B = 1.2, 0.75  # the textbook's defaults


def idf(frequencies: Ints, documents: int) -> Floats:
    """Of terms that `frequencies` of the documents hold. It is Lucene's, which is never negative."""
    return np.asarray(np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5)))


def saturation(counts: Floats, relative_lengths: Floats, k1: float = K1, b: float = B) -> Floats:
    """From 0 to 1, for a term's count in a document, and that document's length over the mean length."""
    return np.asarray(counts / (counts + k1 * (1 - b + b * relative_lengths)))
