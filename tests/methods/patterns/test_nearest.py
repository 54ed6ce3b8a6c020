import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from twinbench.methods.patterns import nearest
from twinbench.methods.patterns.nearest import GroupedIndex, snap


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 70))
def test_search_equals_a_loop_and_ties_go_to_the_lowest_place(seed, size, width):
    random = np.random.default_rng(seed)
    known = random.uniform(-1, 1, (6, width))[random.integers(6, size=size)]  # many repeats
    groups = random.integers(3, size=size)
    queries, asked = random.uniform(-1, 1, (9, width)), random.choice(groups, 9)

    places, distances = GroupedIndex(known, groups).search(queries, asked)

    for query, group, place, distance in zip(snap(queries), asked, places, distances, strict=True):
        gaps = np.where(groups == group, np.linalg.norm(snap(known) - query, axis=1), np.inf)
        assert (place, distance) == (gaps.argmin(), gaps.min())


def test_a_search_never_holds_all_pairs(monkeypatch):
    monkeypatch.setattr(nearest, "SCORES_AT_ONCE", 2**14)
    vectors, groups = np.random.default_rng(0).normal(size=(3000, 4)), np.zeros(3000, dtype=int)
    index = GroupedIndex(vectors, groups)
    tracemalloc.start()
    places, _ = index.search(vectors, groups)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert places.tolist() == list(range(3000))
    assert peak < 3000 * 3000 * 8 / 50
