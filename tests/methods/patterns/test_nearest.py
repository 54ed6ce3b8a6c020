import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from twinbench.methods.patterns import nearest
from twinbench.methods.patterns.nearest import GroupedIndex, snap


@given(st.integers(0, 1000), st.sampled_from([1, 7, 40, 1500]), st.integers(1, 70), st.integers(1, 6))
def test_search_equals_a_loop_and_ties_go_to_the_lowest_position(seed, size, width, k):
    random = np.random.default_rng(seed)
    known = random.uniform(-1, 1, (6, width))[random.integers(6, size=size)]  # many repeats
    known[::2] += random.normal(size=known[::2].shape) * 1e-6  # and what float32 can't tell from one
    groups = random.integers(3, size=size)
    queries, asked = random.uniform(-1, 1, (9, width)), random.choice(groups, 9)

    found = GroupedIndex(known[:1], groups[:1]).extended(known[1:], groups[1:]).search(queries, asked, k)

    for query, group, positions, distances in zip(
        snap(queries), asked, found.nearest, found.distance, strict=True
    ):
        gaps = np.where(groups == group, np.linalg.norm(snap(known) - query, axis=1), np.inf)
        best = np.argsort(gaps, kind="stable")[: min(k, (groups == group).sum())]
        assert positions.tolist() == best.tolist() + [-1] * (k - len(best))
        assert distances[: len(best)].tolist() == gaps[best].tolist()


def test_a_search_never_holds_all_pairs(monkeypatch):
    monkeypatch.setattr(nearest, "SCORES_AT_ONCE", 2**14)
    vectors, groups = np.random.default_rng(0).normal(size=(3000, 4)), np.zeros(3000, dtype=int)
    index = GroupedIndex(vectors, groups)
    tracemalloc.start()
    positions = index.search(vectors, groups).nearest[:, 0]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert positions.tolist() == list(range(3000))
    assert peak < 3000 * 3000 * 8 / 50
