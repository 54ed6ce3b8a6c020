"""Whether two tables share rows because they hold the same records, or only by chance.

Any two slices of a survey with three yes/no questions have the same eight rows. That doesn't make one a
copy of the other, and it doesn't show which question is which.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from twinbench.core.row_hash import Hashes

# Evidence is counted in bits: 7 of them are odds of about a hundred to one against chance.
_ENOUGH_BITS = 7
_BITS_PER_CHARACTER, _MOST_BITS_PER_CELL = 3, 24
_ROWS_READ = 1000
_SHORTEST_RUN = 20


def row_bits(columns: Iterable[Sequence[str]]) -> float:
    """How unlikely two records are to agree in all these columns, if the columns are independent."""
    return sum(_cell_bits(cells[:: 1 + len(cells) // _ROWS_READ]) for cells in columns)


def pairing_bits(pairs: int, width: int) -> float:
    """The bits of evidence that are lost by choosing `pairs` of `width` columns so that rows agree."""
    return (math.lgamma(width + 1) - math.lgamma(width - pairs + 1)) / math.log(2)


def is_no_accident(shorter: Hashes, longer: Hashes, bits_per_row: float, bits_spent: float = 0) -> bool:
    """Whether two tables share more rows than unrelated records of the same kind would.

    Args:
        shorter: The hash of each row of the table that has fewer, in order.
        longer: The hash of each row of the other table, in order.
        bits_per_row: The `row_bits` of the longer table.
        bits_spent: The `pairing_bits`, if the columns were paired by these very rows.
    """
    own, own_counts = np.unique(shorter, return_counts=True)
    others, other_counts = np.unique(longer, return_counts=True)
    _, in_own, in_others = np.intersect1d(own, others, assume_unique=True, return_indices=True)
    shared, needed = len(in_own), _ENOUGH_BITS + bits_spent
    if not shared:
        return False

    # A new record equals an old one as often as old ones equal each other (Good and Turing). A file that
    # was loaded twice has every row twice, which says nothing about that.
    repeated = other_counts[other_counts > np.gcd.reduce(other_counts)].sum() / len(longer)
    bits = min(bits_per_row - math.log2(len(others)), -math.log2(repeated) if repeated else math.inf)
    if bits > 0 and _surprise(shared, len(own), bits) >= needed:
        return True
    if shared < len(own) or shared < 2:
        return False

    # Where rows mostly repeat, equal counts still show a copy or a filter, and equal order shows a slice.
    if (own_counts[in_own] == other_counts[in_others]).all():
        counts = np.sort(own_counts[own_counts > 1])[:-1]
        if np.log2(2 * np.pi * counts).sum() / 2 >= needed:
            return True
    changes = int(np.count_nonzero(shorter[1:] != shorter[:-1]))
    # NumPy can't search for a subarray, but `bytes` can.
    return changes >= max(_SHORTEST_RUN, needed) and shorter.tobytes() in longer.tobytes()


def _cell_bits(cells: Sequence[str]) -> float:
    if not cells:
        return 0.0
    counts = Counter(cells)
    bits = min(_BITS_PER_CHARACTER * sum(map(len, counts)) / len(counts), _MOST_BITS_PER_CELL)
    if len(counts) < len(cells):
        equal_pairs = sum(count * (count - 1) for count in counts.values())
        return min(bits, math.log2(len(cells) * (len(cells) - 1) / equal_pairs))
    # Ranks, years and running ids fill their range, so any two such columns share values.
    if all(cell.isdecimal() and len(cell) < 19 for cell in counts):
        numbers = list(map(int, counts))
        return min(bits, math.log2(max(numbers) - min(numbers) + 1))
    return bits


def _surprise(found: int, tried: int, bits_each: float) -> float:
    """The log-likelihood ratio, in bits, of finding so many rows where each has a chance of 2**-bits_each."""
    if found == tried:
        return found * bits_each
    chance, share = 2**-bits_each, found / tried
    if share < 2 * chance:
        return 0.0
    return found * (math.log2(share) + bits_each) + (tried - found) * math.log2((1 - share) / (1 - chance))
