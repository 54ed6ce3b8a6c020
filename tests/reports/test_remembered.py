from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest

from support.made_up_runs import Maker, table_corpus
from twinbench.reports.tables.remembered import remembered_rankings


@pytest.fixture
def make(tmp_path):
    return Maker(tmp_path, table_corpus(groups=5))


@pytest.fixture
def rankings(tmp_path, empty_cache):
    """Each ranking is the number of those that were made before it."""
    (tmp_path / "published").mkdir()
    made = count()

    def remembered(*groups, form="sheets"):
        texts = remembered_rankings(form, groups, tmp_path / "published", lambda runs: str(next(made)))
        return list(map(int, texts))

    return remembered


def test_a_ranking_is_made_again_only_when_something_has_changed(make, rankings, tmp_path, empty_cache):
    own = [make("cosine")]
    assert rankings(own) + rankings(own) + rankings(own, form="rows") + rankings(own) == [0, 0, 1, 0]
    own.append(make("jaccard"))
    assert rankings(own) + rankings(own) == [2, 2]
    own[0] = replace(own[0], reused=own[1].last_wanted + timedelta(seconds=1))
    assert rankings(own) == [3]
    (tmp_path / "published" / "record.json").write_text("{}")
    assert rankings(own) == [4]
    for file in (empty_cache / "rankings").iterdir():
        file.write_bytes(file.read_bytes() + b"0")
    assert rankings(own) == [5]


def test_a_new_run_costs_the_ranking_of_its_own_group_alone(make, rankings):
    first, second = [make("cosine")], [make("jaccard")]
    assert rankings(first, second) == [0, 1]
    assert rankings(first, [*second, make("tfidf")]) == [0, 2]
