"""Small parts that several table methods share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.tables.contract import LabelledPairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK = 512


def cell_text(table: Table) -> str:
    """Every cell, the header's included."""
    return " ".join(chain.from_iterable(table.rows))


def caption_and_cells(table: Table) -> str:
    """The caption and every cell, as one text."""
    return f"{table.caption} {cell_text(table)}"


def require_both_labels(train: LabelledPairs) -> None:
    """Raise UserError unless there are similar and dissimilar pairs."""
    if len(np.unique(train.labels)) < 2:
        raise UserError("The training pairs must include similar and dissimilar ones: label more pairs.")


def mean_of_parts(captions: Floats, cells: Floats, captioned: Sequence[bool] | Bools) -> Floats:
    """The mean of two scores for each pair. Where neither table has a caption, the cells decide alone."""
    return np.where(captioned, (captions + cells) / 2, cells)


def paired_products(vectors: csr_array, sides: Ints) -> Floats:
    """The inner product of each pair of rows. In blocks, as a row is copied for each pair that it is in."""
    products = np.zeros(len(sides))
    for start in range(0, len(sides), _BLOCK):
        left, right = sides[start : start + _BLOCK].T
        products[start : start + _BLOCK] = (vectors[left] * vectors[right]).astype(np.float64).sum(axis=1)
    return products
