"""Exact nearest-neighbour search whose answer never depends on the batch."""

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.top_k import near_top
from twinbench.tasks.patterns.contract import Matches

# On this grid, float64 sums and products of vectors shorter than 32 have no rounding error. So equal
# distances are exactly equal, in whatever order a matrix library adds up.
_GRID = 2.0**20
# Well above the relative error of a float32 product.
_SCREENING_SLACK = 2e-5
# The most (question, known question) scores that a search holds at once.
SCORES_AT_ONCE = 2**23


def snap(values: Floats) -> Floats:
    """Round to the grid, which moves no value by more than 5e-7."""
    return np.rint(values.astype(np.float64) * _GRID) / _GRID


def group_positions(labels: Ints) -> dict[int, Ints]:
    """For each label, the positions that have it, ascending."""
    order = np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts)[1:], strict=True))


class GroupedIndex:
    """Known vectors in labelled groups. A query searches one group; a tie goes to the lowest position."""

    def __init__(self, vectors: Floats, groups: Ints) -> None:
        self.groups = groups
        self.members = group_positions(groups)
        self._width = vectors.shape[1]
        self._vectors = {
            group: snap(vectors[rows]).astype(np.float32) for group, rows in self.members.items()
        }
        self._half_squares = {group: np.square(each).sum(axis=1) / 2 for group, each in self._vectors.items()}

    def search(self, queries: Floats, groups: Ints, k: int = 1) -> Matches:
        """The k nearest positions for each query within its group, with their Euclidean distances."""
        found = Matches.none(len(queries), k)
        for group, asking in group_positions(groups).items():
            if group not in self.members:
                continue
            known, half_squares = self._vectors[group], self._half_squares[group]
            step = max(1, SCORES_AT_ONCE // len(known))
            for start in range(0, len(asking), step):
                rows = asking[start : start + step]
                asked = snap(queries[rows])
                # float32 screens the group, and what it leaves is measured exactly.
                screened = asked.astype(np.float32) @ known.T
                screened -= half_squares
                slack = _SCREENING_SLACK * (np.square(asked).sum(axis=1) + 2 * half_squares.max())
                for row, query, closeness, margin in zip(rows, asked, screened, slack.tolist(), strict=True):
                    near = near_top(closeness, k, margin)
                    squares = np.square(known[near] - query).sum(axis=1)
                    best = np.argsort(squares, kind="stable")[:k]
                    found.nearest[row, : len(best)] = self.members[group][near[best]]
                    found.distance[row, : len(best)] = np.sqrt(squares[best])
        return found

    def extended(self, vectors: Floats, groups: Ints) -> "GroupedIndex":
        """A new index, with these vectors at the next positions."""
        return GroupedIndex(np.vstack([self.state()["vectors"], vectors]), np.r_[self.groups, groups])

    def shrunk(self, kept: Ints) -> "GroupedIndex":
        """A new index of these positions alone."""
        return GroupedIndex(self.state()["vectors"][kept].astype(np.float32), self.groups[kept])

    def state(self) -> dict[str, Floats | Ints]:
        """The arguments that make this index again."""
        vectors = np.empty((len(self.groups), self._width), dtype=np.float32)
        for group, rows in self.members.items():
            vectors[rows] = self._vectors[group]
        return {"vectors": vectors, "groups": self.groups}
