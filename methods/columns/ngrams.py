"""Tf-idf cosines of character n-grams, with the idf of the columns at hand."""

from collections.abc import Sequence

import numpy as np

from twinbench.core.arrays import Floats


def ngram_cosines(left: Sequence[str], right: Sequence[str], sizes: tuple[int, int]) -> Floats:
    """The cosine of each pair of texts: (left, right). N-grams stay within words. An empty text gets 0."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [*left, *right]
    if not any(text.strip() for text in texts):
        return np.zeros((len(left), len(right)))
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=sizes, sublinear_tf=True).fit_transform(texts)
    cosines: Floats = (vectors[: len(left)] @ vectors[len(left) :].T).toarray()
    return cosines
