"""The corpora of real SQL, against the counts that their sources and DAIL-SQL give."""

import pytest

from twinbench.datasets.patterns.bird import Bird
from twinbench.datasets.patterns.ehrsql import EhrSql
from twinbench.datasets.patterns.spider import Spider
from twinbench.tasks.patterns.similarity import skeleton_similarities, skeleton_vectors
from twinbench.tasks.patterns.task import TASK


@pytest.mark.parametrize(
    ("dataset", "split", "known", "test", "schemas", "unanswerable"),
    [
        (Spider, "dev-as-test", 7000, 1034, 160, 0),
        (Bird, "dev-as-test", 9428, 1534, 80, 0),
        (EhrSql, "authors", 5124 + 1163, 1167, 1, 450 + 232 + 233),
    ],
)
def test_counts(mirror, dataset, split, known, test, schemas, unanswerable):
    corpus = dataset().load()
    audit = TASK.audit(corpus)
    assert (audit.split, audit.train + audit.dev, audit.test) == (split, known, test)
    assert (audit.schemas, audit.unanswerable, audit.dropped) == (schemas, unanswerable, {})
    assert all(corpus.asked(each).schema.tables for each in corpus.questions)
    assert schemas == 1 or len({(each.group, each.part) for each in corpus.questions}) == schemas


def test_spiders_skeletons_are_those_of_dail_sql(mirror):
    questions = Spider().load().questions
    known, test = ([each.skeleton for each in questions if (each.part == "test") == kind] for kind in (0, 1))
    vectors = skeleton_vectors(known + test)
    assert skeleton_similarities(vectors[7000:], vectors[:7000]).mean() == pytest.approx(0.477, abs=0.001)
    assert sum(map(set(known).__contains__, test)) / len(test) == pytest.approx(0.952, abs=0.001)


@pytest.mark.parametrize(
    ("dataset", "fingerprint"),
    [(Spider, "91fbc53fe6b4555d"), (Bird, "5c54bd12e43d7b26"), (EhrSql, "1f747202bc778b9d")],
)
def test_the_fingerprint_is_the_same_at_every_release_of_sqlglot(mirror, dataset, fingerprint):
    assert dataset().load().fingerprint == fingerprint
