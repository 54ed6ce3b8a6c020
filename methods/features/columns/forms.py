"""The form of a column's values, whatever they say: their shapes, lengths, sizes and kind."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.methods.features.columns.contents import ColumnContents
from twinbench.methods.features.hashes import checksum

_SHAPE_BINS = 128
_RUNS = re.compile(r"(.)\1+")
_WORD_RUNS = re.compile(r"[Aa]+(?: [Aa]+)*")
_YEARS = range(1500, 2100)
_LENGTH_CENTRES = np.linspace(0, 4.5, 16)  # natural logarithms
_COUNT_CENTRES = np.linspace(0, 4.5, 10)  # the same
_MAGNITUDE_CENTRES = np.linspace(-8, 16, 97)  # of `_magnitudes`


def form_vectors(columns: Sequence[ColumnContents]) -> dict[str, Floats]:
    """The vectors of each view of the columns' forms, with a row for each column.

    "Ann Lee 42" has the shape "Aaa Aaa 99" and the outline "a 9".
    """
    shapes = [column.shapes() for column in columns]
    joined = ["\n".join(each) for each in shapes]
    outlines = [_RUNS.sub(r"\1", _WORD_RUNS.sub("a", text)).splitlines() for text in joined]
    lengths = [np.log([len(shape) or 1 for shape in each]) for each in shapes]
    variety = [np.log([len(column.values)] if column.values else []) for column in columns]
    repetition = [-np.log([column.distinct_share] if column.values else []) for column in columns]
    return {
        "shapes": _hashed_shares(shapes),
        "outlines": _hashed_shares(outlines),
        "characters": _hashed_shares([text.replace("\n", "") for text in joined]),
        "lengths": _smooth_histograms(lengths, _LENGTH_CENTRES),
        "variety": _smooth_histograms(variety, _COUNT_CENTRES),
        "repetition": _smooth_histograms(repetition, _COUNT_CENTRES),
        "magnitudes": _smooth_histograms([_magnitudes(each.numbers) for each in columns], _MAGNITUDE_CENTRES),
        "kinds": unit_rows(np.array([_kind_vector(column) for column in columns], np.float32)),
    }


def number_range(column: ColumnContents) -> tuple[float, float]:
    """The mean and the variance of the magnitudes of a column's numbers. Both are 0 if it has none."""
    if not column.numbers:
        return 0, 0
    magnitudes = _magnitudes(column.numbers)
    # The fewer numbers there are, the less sure their range is, so the variance is widened.
    return float(magnitudes.mean()), float(magnitudes.var()) + 1e-5 + 0.05 / len(magnitudes) ** 3


def _hashed_shares(columns: Sequence[Iterable[str]]) -> Floats:
    """The square roots of the terms' shares. Two such rows' product is the Bhattacharyya coefficient."""
    counts = np.zeros((len(columns), _SHAPE_BINS), np.float32)
    for position, terms in enumerate(columns):
        for term, count in Counter(terms).items():
            counts[position, checksum(term) % _SHAPE_BINS] += count
    return unit_rows(np.sqrt(counts))


def _magnitudes(numbers: Sequence[float]) -> Floats:
    """About the number of digits, with the number's sign, and smooth around zero."""
    return np.asarray(np.arcsinh(5 * np.array(numbers, float)) / math.log(10))


def _smooth_histograms(columns: Sequence[Floats], centres: Floats) -> Floats:
    """As `_hashed_shares`, for numbers. Each is spread over the bins around it."""
    step = centres[1] - centres[0]
    bins = np.clip(np.rint((np.concatenate(columns) - centres[0]) / step), 0, len(centres) - 1).astype(int)
    owners = np.arange(len(columns)).repeat([len(each) for each in columns])
    counts = np.bincount(owners * len(centres) + bins, minlength=len(columns) * len(centres))
    spread = np.exp(-0.5 * ((centres[:, None] - centres) / step) ** 2)
    return unit_rows(np.sqrt(counts.reshape(len(columns), -1) @ spread)).astype(np.float32)


def _kind_vector(column: ColumnContents) -> list[float]:
    """Flag, text, date, number, and whether the numbers are fractions. Years are both dates and numbers."""
    is_number = column.kind == "number" and bool(column.numbers)
    fractions = is_number and not all(number.is_integer() for number in column.numbers)
    years = is_number and not fractions and all(int(number) in _YEARS for number in column.numbers)
    is_date = column.kind == "date" or years
    return [column.kind == "flag", column.kind == "text", is_date, is_number, 0.7 * fractions]
