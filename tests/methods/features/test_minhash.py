import numpy as np
import pytest

from twinbench.core.row_hash import text_hashes
from twinbench.methods.features.minhash import jaccard, min_hashes, similar_pairs


def signatures(*sets):
    owners = np.repeat(np.arange(len(sets)), [len(each) for each in sets])
    return min_hashes(text_hashes(str(member) for each in sets for member in each), owners, len(sets))


def test_the_estimate_is_the_jaccard_index_on_average():
    starts = range(0, 40_000, 200)
    first = signatures(*(range(start, start + 100) for start in starts))
    second = signatures(*(range(start + 50, start + 150) for start in starts))
    assert jaccard(first, second).mean() == pytest.approx(1 / 3, abs=0.02)


def test_a_signature_depends_on_its_set_alone():
    together = signatures(range(70_000), [], [3, 1, 2, 2, ""])
    assert (together[2] == signatures([1, 2, 3])[0]).all()
    assert jaccard(together[1], together[1]) == 0


def test_similar_pairs_are_those_that_overlap():
    sets = [range(start, start + 20) for start in range(0, 20_000, 100)]
    near_copies = [range(each.start + 2, each.stop + 2) for each in sets]
    found = similar_pairs(signatures(*sets, *near_copies, [], []), bands=12, least_jaccard=0.3)
    assert found.tolist() == [[number, number + 200] for number in range(200)]
