"""The column matcher in use, and the matches that it declares."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from twinbench.core import registry
from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, config_class
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.methods.features.assignment import best_assignment
from twinbench.serving.relations.grids import Grid
from twinbench.tasks.columns.contract import ColumnMatcher, checked_scores

DEFAULT_MATCHER = "align"
# Matching is quadratic in the columns, so those beyond this many are paired by their names alone.
MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Matcher:
    """A column matcher by its reference. It is prepared at its first use, also in each other process."""

    reference: MethodReference = DEFAULT_MATCHER
    device: str = "cpu"

    @classmethod
    def named(cls, reference: MethodReference | None, device: str = "cpu") -> Matcher:
        """The matcher that `--matcher` names, or the default for None. A wrong name raises `UserError`."""
        if reference is None or reference == DEFAULT_MATCHER:
            return _default()
        found = registry.find_method(reference)
        if not issubclass(found.cls, ColumnMatcher):
            raise UserError(
                f"'{found.name}' is a method for {found.cls.task}, and matches no columns. Give --matcher a "
                "method for columns from `twinbench list`, or FILE.py:Class of a twinbench.ColumnMatcher."
            )
        return cls(reference, device)

    @property
    def is_default(self) -> bool:
        """Whether it is `align`."""
        return self.reference == DEFAULT_MATCHER

    @cached_property
    def method(self) -> ColumnMatcher:
        """The matcher itself, prepared and ready to score."""
        found = registry.find_method(self.reference).cls
        assert issubclass(found, ColumnMatcher)  # `named` checked it
        # What users compare is theirs: it stays out of the cache.
        return found.create(
            build_config(config_class(found), {}), Context(device=self.device, use_cache=False)
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Matcher.named, (self.reference, self.device)

    def scores(self, left: Grid, right: Grid, *, headers: bool = True) -> Floats:
        """A score for each pair of columns, up to `MOST_COLUMNS` of each grid. `headers=False` hides them."""
        scores = checked_scores(self.method, _as_matched(left, headers), _as_matched(right, headers))
        return scores[left.positions.start :, right.positions.start :]

    def declared(self, scores: Floats, taken: dict[int, int]) -> dict[int, int]:
        """The one-to-one matches above the matcher's threshold, among the columns that aren't `taken`."""
        margins = np.maximum(scores - self.method.threshold, 0)
        margins[[left for left in taken if left < len(margins)], :] = 0
        margins[:, [right for right in taken.values() if right < margins.shape[1]]] = 0
        return one_to_one(margins)


def one_to_one(weights: Floats) -> dict[int, int]:
    """Each row's column in the assignment of greatest weight. A weight of 0 means no match."""
    rows: Ints = np.flatnonzero(weights.any(axis=1))
    columns: Ints = weights[rows].argmax(axis=1)
    # Without a conflict there is nothing to solve, and `compare` is spared the import of a solver.
    if len(set(columns.tolist())) < len(columns):
        rows, columns = best_assignment(weights)
    matched = weights[rows, columns] > 0
    return dict(zip(rows[matched].tolist(), columns[matched].tolist(), strict=True))


@cache
def _default() -> Matcher:
    return Matcher()


def _as_matched(grid: Grid, headers: bool) -> Table:
    table, stop = grid.table, grid.positions.start + MOST_COLUMNS
    if grid.width > MOST_COLUMNS:
        table = replace(table, rows=tuple(row[:stop] for row in table.rows))
    return table if headers else replace(table, rows=(("",) * len(table.header), *table.body))
