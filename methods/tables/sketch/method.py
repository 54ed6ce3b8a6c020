"""The method: a sum of cosines over several views of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array, hstack

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Config
from twinbench.core.table import Table
from twinbench.methods.word_vectors.distilled import distilled_vectors
from twinbench.tasks.tables.contract import TableMethod, TablePair, distinct_tables

_WORD = re.compile(r"[^\W\d_]+|\d+")
_BUCKETS = 2**20


class SketchConfig(Config):
    """It has no options."""


class Sketch(TableMethod):
    """A sum of cosines: words and word vectors of the head and of the body, and shapes of cells."""

    config: SketchConfig
    learns_from_labels = False

    def prepare(self) -> None:
        """Load the word vectors."""
        self.vectors = distilled_vectors(128)

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """From 0 to 1."""
        if not pairs:
            return np.zeros(0)
        tables, sides = distinct_tables(pairs)
        cells = [sorted(set(chain.from_iterable(table.body)))[:2000] for table in tables]
        heads = [_WORD.findall(" ".join([table.caption, *table.header]).casefold()) for table in tables]
        bodies = [_WORD.findall(" ".join(each).casefold()) for each in cells]
        shapes = [[re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", cell)) for cell in each] for each in cells]
        parts = [_counts(heads), _counts(bodies), _counts(shapes), self._mean(heads), self._mean(bodies)]
        rows = _unit(hstack([_unit(part) for part in parts], format="csr"))
        return np.asarray((rows[sides[:, 0]] * rows[sides[:, 1]]).sum(axis=1)).clip(0, 1)

    def _mean(self, texts: list[list[str]]) -> csr_array:
        return csr_array(
            [self.vectors.lookup(sorted(set(words))).sum(axis=0, dtype=float) for words in texts]
        )


def _counts(texts: list[list[str]]) -> csr_array:
    counts = [Counter(crc32(term.encode(errors="replace")) % _BUCKETS for term in text) for text in texts]
    values = np.log1p([count for each in counts for count in each.values()])
    columns = np.array([term for each in counts for term in each], np.int64)
    return csr_array((values, columns, np.cumsum([0, *map(len, counts)])), (len(texts), _BUCKETS))


def _unit(rows: csr_array) -> csr_array:
    return csr_array(rows / np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-9)[:, None])
