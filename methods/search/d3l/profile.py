"""What D3L keeps of each column: three sets, a word vector, and the quantiles of its numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.table import Table
from twinbench.methods.features.columns.texts import ranked_columns
from twinbench.methods.features.hashes import checksum
from twinbench.methods.features.runs import group_means
from twinbench.methods.features.tokens import character_ngrams, plain_words
from twinbench.methods.word_vectors.vectors import WordVectors

DIMENSIONS = 200
QUANTILES = 16
SETS = 3  # the header's 3-grams, the cells' formats, and the cells' rarest words
COLUMN = np.dtype(
    [
        ("sizes", "<i4", SETS),
        ("numeric", "<i4"),
        ("quantiles", "<f4", QUANTILES),
        ("vector", "<f4", DIMENSIONS),
    ]
)
_MOST_CELLS = 200
_MOST_CHARACTERS = 200  # of a cell
_NUMERIC_SHARE = 0.8
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+"
_NUMBER = re.compile(rf"[$€£¥]? ?([-+]?(?:{_DIGITS})(?:[eE][-+]?[0-9]+)?) ?%?")
_LARGEST = 1e38
# Capitalised, upper case, lower case, number, any other word, and punctuation.
_FORMAT_PART = regex.compile(
    r"(?P<C>\p{Lu}[\p{Ll}\p{M}]+\b)|(?P<U>\p{Lu}+\b)|(?P<L>[\p{Ll}\p{M}]+\b)|"
    r"(?P<N>\d+\b)|(?P<A>\w+)|(?P<P>[^\w\s]+)"
)


@dataclass(frozen=True)
class D3LProfile:
    """A table's columns, as COLUMN records, and the hashed members of all their sets, in order."""

    columns: NDArray[Any]
    members: Ints

    @classmethod
    def of(cls, table: Table, vectors: WordVectors) -> D3LProfile:
        """Profile a table's columns. A numeric column has a distribution in place of words."""
        read = ranked_columns(table)
        columns = np.zeros(len(read), COLUMN)
        members: list[int] = []
        commonest: list[list[str]] = []
        for row, (header, distinct, cells) in enumerate(read):
            kept = [cell[:_MOST_CHARACTERS] for cell in distinct[:_MOST_CELLS]]
            quantiles = _quantiles(kept, cells)
            rare, common = _telling_words(kept if quantiles is None else [])
            sets = [
                sorted(set(map(checksum, each))) for each in (_trigrams(header), map(_format, kept), rare)
            ]
            columns["sizes"][row] = list(map(len, sets))
            if quantiles is not None:
                columns["numeric"][row], columns["quantiles"][row] = 1, quantiles
            members += chain.from_iterable(sets)
            commonest.append(sorted(common))
        words = list(chain.from_iterable(commonest))
        means = group_means(vectors.lookup(words), np.arange(len(words)), np.array(list(map(len, commonest))))
        columns["vector"] = unit_rows(means)
        return cls(columns, np.array(members, "<u4"))

    def sets(self) -> list[list[Ints]]:
        """Each column's three sets, as features that no two kinds of set share."""
        sizes = self.columns["sizes"].ravel()
        kinds = np.repeat(np.arange(len(sizes)) % SETS, sizes)
        parts = np.split(self.members + (kinds << 32), sizes.cumsum()[:-1])
        return [parts[start : start + SETS] for start in range(0, len(parts), SETS)]

    def pack(self) -> bytes:
        """The number of columns, their records, and the members."""
        return len(self.columns).to_bytes(4, "little") + self.columns.tobytes() + self.members.tobytes()

    @classmethod
    def unpack(cls, packed: bytes) -> D3LProfile:
        """The profile that `pack` gave these bytes for."""
        columns = np.frombuffer(packed, COLUMN, int.from_bytes(packed[:4], "little"), 4)
        return cls(columns, np.frombuffer(packed[4 + columns.nbytes :], "<u4"))


def _trigrams(header: str) -> list[str]:
    name = " ".join(plain_words(header[:_MOST_CHARACTERS]))
    return [name] if 0 < len(name) < 3 else character_ngrams(name, 3)


@lru_cache(maxsize=2**14)
def _format(cell: str) -> str:
    """A cell's format, such as "NC+PUP" for "18 Portland Street, UK.". A plus stands for repeats."""
    kinds = (part.lastgroup or "" for part in _FORMAT_PART.finditer(cell))
    return "".join(kind + "+" * (len(list(run)) > 1) for kind, run in groupby(kinds))


def _telling_words(cells: Sequence[str]) -> tuple[set[str], set[str]]:
    """Each cell's rarest word in its column, which names a thing, and its commonest, which names a kind."""
    split = list(filter(None, map(plain_words, cells)))
    counts = Counter(chain.from_iterable(split))
    rarest = {min(words, key=counts.__getitem__) for words in split}
    return rarest, {max(words, key=counts.__getitem__) for words in split}


def _quantiles(sample: Sequence[str], cells: Sequence[str]) -> Floats | None:
    """The quantiles of a column's numbers, or None unless most of the sample are numbers."""
    if not sample or sum(_number(cell) is not None for cell in sample) < _NUMERIC_SHARE * len(sample):
        return None
    numbers = np.sort([number for number in map(_number, cells) if number is not None])
    quantiles: Floats = numbers[(2 * np.arange(QUANTILES) + 1) * len(numbers) // (2 * QUANTILES)]
    return quantiles.clip(-_LARGEST, _LARGEST)


def _number(cell: str) -> float | None:
    found = _NUMBER.fullmatch(cell.strip()[:_MOST_CHARACTERS])
    return float(found[1].replace(",", "")) if found else None
