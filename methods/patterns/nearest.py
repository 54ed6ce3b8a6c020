"""Exact nearest-neighbour search whose answer never depends on the batch."""

import numpy as np

from twinbench.core.arrays import Floats, Ints

# On this grid, float64 sums and products of vectors shorter than 32 have no rounding error. So equal
# distances are exactly equal, in whatever order a matrix library adds up.
_GRID = 2.0**20
# The most (question, known question) scores that a search holds at once.
SCORES_AT_ONCE = 2**23


def snap(vectors: Floats) -> Floats:
    """Round to the grid, which moves no value by more than 5e-7."""
    return np.rint(vectors.astype(np.float64) * _GRID) / _GRID


def group_places(labels: Ints) -> dict[int, Ints]:
    """For each label, the places that have it, ascending."""
    order = np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts)[1:], strict=True))


class GroupedIndex:
    """Known vectors in labelled groups. A query searches one group; a tie goes to the lowest place."""

    def __init__(self, vectors: Floats, groups: Ints) -> None:
        self.groups = groups
        self.members = group_places(groups)
        self._width = vectors.shape[1]
        self._vectors = {group: snap(vectors[places]) for group, places in self.members.items()}
        self._half_squares = {group: np.square(each).sum(axis=1) / 2 for group, each in self._vectors.items()}

    def search(self, queries: Floats, groups: Ints) -> tuple[Ints, Floats]:
        """The nearest place for each query within its group, and the Euclidean distance to it."""
        nearest, distance = np.empty(len(queries), dtype=np.int64), np.empty(len(queries))
        for group, asking in group_places(groups).items():
            known = self._vectors[group]
            step = max(1, SCORES_AT_ONCE // len(known))
            for start in range(0, len(asking), step):
                rows = asking[start : start + step]
                asked = snap(queries[rows])
                closeness = asked @ known.T
                closeness -= self._half_squares[group]
                best = closeness.argmax(axis=1)
                nearest[rows] = self.members[group][best]
                distance[rows] = np.linalg.norm(asked - known[best], axis=1)
        return nearest, distance

    def state(self) -> dict[str, Floats | Ints]:
        """The arguments that make this index again."""
        vectors = np.empty((len(self.groups), self._width), dtype=np.float32)
        for group, places in self.members.items():
            vectors[places] = self._vectors[group]
        return {"vectors": vectors, "groups": self.groups}
