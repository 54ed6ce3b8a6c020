"""Finding a lake's copies and near copies."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, starmap

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.methods.features.columns.equal_names import column_names, same_names
from twinbench.methods.features.minhash import similar_pairs
from twinbench.serving.relations.lake.fingerprints import Fingerprints
from twinbench.serving.relations.lake.links import Link, link_of
from twinbench.serving.relations.lake.tables import Lake, WorkItem
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.relations.overlap import NEAR_DUPLICATE, find_overlap

_BANDS, _PAIRS_A_BATCH = 12, 32
# Near copies share half their rows or more: a Jaccard index of a third, less the error of MinHash.
_LEAST_JACCARD = 0.2
# Long tables of one size are all compared if they are few. Otherwise each is checked against the next ones.
_FEW_OF_A_SIZE, _MOST_OF_A_SIZE = 6, 64


def identical_sets(prints: Fingerprints) -> Ints:
    """For each table, the first that has the same caption, and the same cells under the same headers."""
    digests = prints.facts["digest"]
    _, firsts, which = np.unique(digests, return_index=True, return_inverse=True)
    return np.where(digests != b"", firsts[which], np.arange(len(which)))


def near_copies(lake: Lake, prints: Fingerprints, ranked: Ints, matcher: Matcher) -> dict[int, Link]:
    """For each table that is a near copy of an earlier one in `ranked`, its link to the earliest.

    Each table is checked against that very one, so a chain of small changes never joins two that differ much.
    """
    candidates = _plausible(prints, ranked, similar_pairs(prints.rows[ranked], _BANDS, _LEAST_JACCARD))
    of_one_size = _of_one_size(prints, ranked)
    headers = ([prints.headers[table] for table in pair] for pair in ranked[of_one_size].tolist())
    of_one_size = of_one_size[np.fromiter(starmap(_could_be_same_columns, headers), bool)]
    pairs = ranked[np.unique(np.concatenate([candidates, of_one_size]), axis=0)]

    def item(later: int, original: int) -> WorkItem:
        names = lake.names[later][0], lake.names[original][0]
        tables = [lake.stored(table, prints.facts["sampled"][table]) for table in (later, original)]
        return (names, original), tables

    # Most tables are copies of the earliest that their candidates lead to. Those guesses are checked at once.
    guesses: dict[int, int] = {}
    for earlier, later in pairs.tolist():
        guesses.setdefault(later, guesses.get(earlier, earlier))
    items = starmap(item, guesses.items())
    results = lake.map(_compared, matcher, items, len(guesses), "comparing near copies", _PAIRS_A_BATCH)
    checked = dict(zip(guesses.items(), chain.from_iterable(results), strict=True))

    links: dict[int, Link] = {}
    # Pairs come by the rank of their first table, whose own original is therefore settled.
    for earlier, later in pairs.tolist():
        original = links[earlier].to if earlier in links else earlier
        if later in links:
            continue
        if (later, original) not in checked:
            checked[later, original] = _compared(matcher, [item(later, original)])[0]
        if link := checked[later, original]:
            links[later] = link
    return links


def _compared(matcher: Matcher, batch: list[WorkItem]) -> list[Link | None]:
    links = []
    for (names, original), (first, second) in batch:
        overlap = find_overlap(*first.beside(second), matcher)
        links.append(link_of(overlap, names, original) if overlap.closeness >= NEAR_DUPLICATE else None)
    return links


def _plausible(prints: Fingerprints, ranked: Ints, pairs: Ints) -> Ints:
    """The pairs of ranks that are worth comparing: few are, and comparing one takes milliseconds."""
    more, fewer = prints.facts["rows"][ranked[pairs]].T
    pairs, more = pairs[fewer >= NEAR_DUPLICATE * more], more[fewer >= NEAR_DUPLICATE * more]
    left, right = ranked[pairs].T
    # At least this many of each table's cells have no equal in the other.
    common = np.minimum(prints.cells[left], prints.cells[right])
    unequal = np.maximum(*((prints.cells[side] - common).sum(axis=1) for side in (left, right)))
    cells = more * prints.facts["width"][[left, right]].max(axis=0)
    return np.asarray(pairs[cells - unequal >= NEAR_DUPLICATE * cells])


def _of_one_size(prints: Fingerprints, ranked: Ints) -> Ints:
    """Pairs of ranks of long tables that may be copies although their samples hardly meet.

    Row numbers, or dates in another format, change the keys by which rows are sampled.
    """
    facts = prints.facts[ranked]
    ranks = np.flatnonzero(facts["sampled"])
    sizes = facts["rows"][ranks] * (facts["width"].max() + 1) + facts["width"][ranks]
    order = np.argsort(sizes, kind="stable")
    ranks, sizes = ranks[order], sizes[order]
    few = np.searchsorted(sizes, sizes, "right") - np.searchsorted(sizes, sizes) <= _FEW_OF_A_SIZE
    pairs = []
    for step in range(1, _MOST_OF_A_SIZE + 1):
        alike = np.flatnonzero(sizes[step:] == sizes[:-step])
        left, right = ranks[alike], ranks[alike + step]
        meet = (prints.rows[ranked[left]] == prints.rows[ranked[right]]).any(axis=1)
        formats_differ = facts["format"][left] != facts["format"][right]
        pairs.append(np.stack([left, right], axis=1)[(few[alike] | meet) & formats_differ])
    return np.concatenate(pairs)


def _could_be_same_columns(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two headers are the same, or mostly renamed. Two projections of one wide table are neither."""
    shared = len(same_names(column_names(first), column_names(second)))
    return shared == len(first) or 3 * shared <= len(first)
