"""Columns as small signatures, their similarity, and the matching of two tables' columns.

Everything works on many tables, or pairs of tables, at once.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from twinbench.core.arrays import Floats, Ints
from twinbench.serving.relations.cells import Hashes, hashed, mixed, plain

Signatures = NDArray[Any]

# Below this, two columns don't match at all.
LEAST_MATCH = 0.2
_ROWS_READ, _CHARACTERS_READ = 128, 60
_BINS, _CLASSES = 32, 16
SIGNATURE = np.dtype(
    [
        ("name", "<u8", 4),  # a bit for each of the header's trigrams; none where it says nothing
        ("values", "u1", _BINS),  # one-permutation MinHash, with 0 for an empty bin
        ("words", "u1", _BINS),
        ("classes", "u1", _CLASSES),  # the square roots of the shares of digits, capitals and so on
        ("numeric", "<f2"),  # the share of numbers
        ("centre", "<f2"),  # of the logarithm of a number's size, or of a text's length
        ("spread", "<f2"),
    ],
    align=True,
)

_GENERIC_NAME = re.compile(r"(column|col|field|unnamed|var|[cfvx])? ?\d{0,3}")
_NAME_PARTS = re.compile(r"[^\W_]+")
_LETTERS, _UNPRINTED = 11, _CLASSES  # the classes from the first up to the second are letters


def _character_classes() -> NDArray[np.uint8]:
    classes = np.full(0x10000, 10, np.uint8)
    for number, members in enumerate(["0123456789", " ", ".", ",", "-–−", "/", ":", "@_", "()[]", "$€£%"]):
        classes[list(map(ord, members))] = number
    # Capitals, small and accented letters, then alphabets, scripts of western and southern Asia, and CJK.
    ranges = [(65, 91, 11), (97, 123, 12), (0xC0, 0x370, 12), (0x370, 0x590, 13), (0x590, 0x2000, 14)]
    for start, stop, number in [*ranges, (0x3040, 0xD800, 15)]:
        classes[start:stop] = number
    classes[0] = _UNPRINTED
    return classes


_CLASS_OF = _character_classes()


@lru_cache(maxsize=2**16)
def name_bits(header: str) -> bytes:
    """256 bits that stand for a header in any case and punctuation. All are 0 for one like "Column 3"."""
    words = _NAME_PARTS.findall(header.casefold())
    text = f"^{''.join(words) or header.strip()}$"
    bits = 0
    if not _GENERIC_NAME.fullmatch(" ".join(words) or header.strip()):
        for start in range(min(len(text) - 2, _CHARACTERS_READ)):
            bits |= 1 << xxh3_64_intdigest(text[start : start + 3].encode(errors="surrogatepass")) % 256
    return bits.to_bytes(32, "little")


@lru_cache(maxsize=2**17)
def _text(cell: str) -> str:
    return plain(cell)[:_CHARACTERS_READ].replace("\0", " ")


@lru_cache(maxsize=2**17)
def _number(text: str) -> float:
    try:
        return float(text) if text[-1:].isdigit() else np.nan
    except ValueError:
        return np.nan


def signatures(tables: Sequence[Sequence[Sequence[str]]]) -> tuple[Signatures, Hashes, Ints]:
    """Of the columns of tables that are given as rows, header first.

    Returns:
        A signature for each column, table after table; the hashes of the words of those columns; and the
        column of each such word.
    """
    widths = np.array([len(rows[0]) for rows in tables])
    bodies = [rows[1 :: -(-len(rows) // _ROWS_READ)] for rows in tables]
    sizes = widths * [len(body) for body in bodies]
    rows = list(chain.from_iterable(bodies))
    column = np.repeat(np.cumsum(widths) - widths, sizes) + positions_within(sizes) % np.repeat(widths, sizes)
    found = np.zeros(widths.sum(), SIGNATURE)
    names = b"".join(name_bits(name) for rows in tables for name in rows[0])
    found["name"] = np.frombuffer(names, "<u8").reshape(-1, 4)

    values = hashed(rows)
    texts = list(filter(None, map(_text, chain.from_iterable(rows))))
    column = column[values != 0]
    found["values"] = _min_hashes(values[values != 0], column, len(found))

    codes = np.frombuffer("\0".join([*texts, ""]).encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    classes, owner = _CLASS_OF[np.minimum(codes, 0xFFFF)], np.repeat(column, lengths + 1)
    counts = np.bincount(owner * (_CLASSES + 1) + classes, minlength=len(found) * (_CLASSES + 1))
    counts = counts.reshape(len(found), -1)[:, :_CLASSES]
    found["classes"] = np.rint(255 * np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)))
    words, starts = _words(codes, classes)
    found["words"] = _min_hashes(words, owner[starts], len(found))

    numbers = np.fromiter(map(_number, texts), np.float64, len(texts))
    size = np.where(np.isfinite(numbers), np.arcsinh(numbers) / 2, np.log(lengths))
    filled = np.maximum(np.bincount(column, minlength=len(found)), 1)
    numeric, centre, square = (
        np.bincount(column, each, len(found)) / filled for each in (np.isfinite(numbers), size, size**2)
    )
    found["numeric"], found["centre"] = numeric, centre
    found["spread"] = np.sqrt(np.maximum(square - centre**2, 0))
    return found, words, owner[starts]


def positions_within(sizes: Ints) -> Ints:
    """0, 1, 2... for each of the runs that have these lengths."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def _words(codes: NDArray[np.uint32], classes: NDArray[np.uint8]) -> tuple[Hashes, Ints]:
    """The hash of each run of letters, or single CJK character, and where it starts."""
    letters = np.flatnonzero((classes >= _LETTERS) & (classes < _UNPRINTED))
    firsts = np.flatnonzero((np.diff(letters, prepend=-2) > 1) | (classes[letters] == _UNPRINTED - 1))
    offsets = positions_within(np.diff(firsts, append=len(letters))).astype(np.uint64)
    small = codes[letters] | np.where(classes[letters] == _LETTERS, 32, 0).astype(np.uint64)
    return np.add.reduceat(mixed(small + (offsets << np.uint64(32))), firsts), letters[firsts]


def _min_hashes(hashes: Hashes, column: Ints, columns: int) -> NDArray[np.uint8]:
    none = np.iinfo(np.uint64).max
    least = np.full(columns * _BINS, none, np.uint64)
    np.minimum.at(least, column * _BINS + (hashes % np.uint64(_BINS)).astype(np.int64), hashes)
    kept = np.where(least == none, 0, (least >> np.uint64(8)) % np.uint64(255) + np.uint64(1))
    return kept.astype(np.uint8).reshape(columns, _BINS)


def similarities(left: Signatures, right: Signatures) -> Floats:
    """From (pairs, m) and (pairs, n) signatures to (pairs, m, n) scores between 0 and 1.

    A shared name, values, words and form each add evidence, and all of it counts for little between
    columns of different kinds, such as numbers and text. A signature of zeros matches nothing.
    """
    blocks = range(0, left.shape[1], 64)  # bounds the memory for wide tables
    return np.concatenate([_similarities(left[:, start : start + 64], right) for start in blocks], axis=1)


def _similarities(left: Signatures, right: Signatures) -> Floats:
    def both(field: str) -> tuple[Any, Any]:
        kind = np.float32 if SIGNATURE[field].kind == "f" else None
        first, second = (np.ascontiguousarray(side[field], kind) for side in (left, right))
        return first[:, :, None], second[:, None, :]

    first, second = both("name")
    shared = _bits(first & second)
    name = np.clip((shared / np.maximum(_bits(first) + _bits(second) - shared, 1) - 0.2) / 0.8, 0, 1)
    unnamed = (_bits(first) == 0) | (_bits(second) == 0)

    classes = [side["classes"].astype(np.float32) / 255 for side in (left, right)]
    kind = np.minimum(classes[0] @ classes[1].transpose(0, 2, 1), 1)
    empty = classes[0].sum(axis=-1)[:, :, None] * classes[1].sum(axis=-1)[:, None, :] == 0
    # The Bhattacharyya coefficient of two normal distributions.
    variances = [spread**2 + 0.05 for spread in both("spread")]
    total = variances[0] + variances[1]
    sizes = np.exp(-(np.subtract(*both("centre")) ** 2) / (4 * total))
    sizes *= np.sqrt(2 * np.sqrt(variances[0] * variances[1]) / total)
    form = kind**4 * sizes

    # Any two columns of counts share numbers, so these say less than shared text does.
    values = np.sqrt(_overlap(*both("values"))) * (1 - 0.75 * np.maximum(*both("numeric")))
    doubt = (1 - 0.75 * name) * (1 - values) * (1 - 0.8 * _overlap(*both("words")))
    doubt *= 1 - np.where(unnamed, np.float32(0.4), np.float32(0.3)) * form
    return np.asarray((1 - doubt) * np.where(empty, 1, np.clip(kind / 0.7, 0.3, 1)), np.float32)


def _bits(words: Hashes) -> Floats:
    counts = np.bitwise_count(words)
    return np.asarray((counts[..., 0] + counts[..., 1]).astype(np.float32) + counts[..., 2] + counts[..., 3])


def _overlap(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> Floats:
    """An estimate of the cosine of two sets, less what equal bins would give by chance."""
    filled = [(side != 0).view(np.uint64) for side in (first, second)]
    equal = _bits((first == second).view(np.uint64) & filled[0])
    bins = np.sqrt(np.maximum(_bits(filled[0]) * _bits(filled[1]), 1))
    return np.asarray(np.maximum(equal / bins - 1 / _BINS, 0) * (_BINS / (_BINS - 1)))


def matching(scores: Floats) -> tuple[Ints, Floats]:
    """Pair columns one to one, the most similar first.

    Returns:
        For each of the (pairs, m) left columns, its right column or -1, and their score or 0.
    """
    pairs, m, n = scores.shape
    # Ties go to the nearest position, which also lets a round settle many columns.
    open_scores = np.where(
        scores >= LEAST_MATCH, scores - 1e-9 * abs(np.arange(m)[:, None] - np.arange(n)), 0
    )
    partners, active = np.full((pairs, m), -1), np.arange(pairs)
    while len(active):
        best = open_scores.argmax(axis=2)
        mutual = np.take_along_axis(open_scores.argmax(axis=1), best, 1) == np.arange(m)
        pair, column = np.nonzero(mutual & (np.take_along_axis(open_scores, best[..., None], 2)[..., 0] > 0))
        partners[active[pair], column] = best[pair, column]
        open_scores[pair, column, :] = open_scores[pair, :, best[pair, column]] = 0
        unsettled = open_scores.any(axis=(1, 2))
        active, open_scores = active[unsettled], open_scores[unsettled]
    matched = np.take_along_axis(scores, np.maximum(partners, 0)[..., None], 2)[..., 0]
    return partners, np.where(partners >= 0, matched, 0)


def unionability(matched: Floats, left_width: int, right_width: int) -> Floats:
    """Between 0 and 1: about the mean score of the narrower table's columns.

    A few columns are easily found in a much wider table, so there up to one and a half more count as missing.
    """
    narrow, wide = sorted((left_width, right_width))
    return np.asarray(matched.sum(axis=-1) / (narrow + 1.5 * (1 - narrow / wide)))
