import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.toy import Letters, Overlap, random_corpus
from twinbench.core.errors import UserError
from twinbench.running.corpora import load_dataset
from twinbench.tasks.tables.task import TASK, TableOptions

CORPORA = st.builds(random_corpus, st.integers(0, 1000), st.integers(5, 20), st.integers(0, 4))


def folds(corpus, split, method=Overlap, **options):
    return TASK.folds(corpus, split, method, TableOptions(**options))


def contents(corpus, items):
    return {
        corpus.tables[name]
        for item in items
        for name in (corpus.pairs[item].query, corpus.pairs[item].candidate)
    }


@given(CORPORA, st.sampled_from(TASK.splits))
def test_each_pair_is_tested_once_and_has_one_role_in_a_fold(corpus, split):
    made = folds(corpus, split)
    assert len(made) == 5
    assert sorted(np.concatenate([fold.test for fold in made])) == list(range(len(corpus.pairs)))
    for fold in made:
        used = np.r_[fold.train, fold.validation, fold.test]
        assert len(set(used)) == len(used) == len(corpus.pairs) - fold.dropped


@given(CORPORA)
def test_disjoint_shares_no_group_and_no_content(corpus):
    for fold in folds(corpus, "disjoint"):
        for first, second in (
            (fold.train, fold.test),
            (fold.train, fold.validation),
            (fold.validation, fold.test),
        ):
            assert not contents(corpus, first) & contents(corpus, second)
            assert not {corpus.pairs[i].group for i in first} & {corpus.pairs[i].group for i in second}


@given(CORPORA, st.sampled_from(TASK.splits))
def test_the_order_of_the_pairs_changes_no_fold(corpus, split):
    shuffled = replace(corpus, pairs=tuple(random.Random(1).sample(corpus.pairs, len(corpus.pairs))))
    assert shuffled.fingerprint == corpus.fingerprint
    first, second = (
        [[each.pairs[i] for i in fold.test] for fold in folds(each, split)]
        for each in map(TASK.canonical, (corpus, shuffled))
    )
    assert first == second


def test_the_validation_slice_is_about_15_percent_and_only_for_learners():
    corpus = random_corpus(groups=60, hubs=0)
    for split in TASK.splits:
        for learner, other in zip(folds(corpus, split), folds(corpus, split, Letters), strict=True):
            assert len(learner.validation) / len(other.train) == pytest.approx(0.15, abs=0.02)
            assert len(other.validation) == 0


def test_a_leaking_split_can_train_on_as_little_as_the_disjoint_one():
    corpus = random_corpus(groups=30)
    size = round(np.mean([len(fold.train) for fold in folds(corpus, "disjoint")]))
    assert {len(fold.train) for fold in folds(corpus, "random", train_size="disjoint")} == {size}
    assert min(len(fold.train) for fold in folds(corpus, "random")) > size


def test_few_groups_give_fewer_folds_and_too_few_an_error():
    assert len(folds(random_corpus(groups=3), "disjoint")) == 3
    with pytest.raises(UserError, match="2 group"):
        folds(random_corpus(groups=2), "disjoint")


def test_authors_needs_shipped_folds():
    with pytest.raises(UserError, match="ships no folds"):
        folds(load_dataset("demo").corpus, "authors")


def test_the_audit_of_pmc(mirror):
    audit = load_dataset("pmc").record.audit.model_dump()
    assert (audit["pairs"], audit["similar"], audit["queries"], audit["duplicate_tables"]) == (
        1391,
        542,
        149,
        2,
    )
    assert (audit["pairs_in_both_directions"], audit["pairs_with_opposite_labels"]) == (77, 4)
    assert audit["splits"]["disjoint"]["test_tables_seen"] == 0
    assert audit["splits"]["authors"]["test_candidates_seen"] == pytest.approx(0.75, abs=0.01)


class Cheap(Overlap):
    cheap_to_fit = True


@given(CORPORA)
def test_inner_folds_score_each_training_pair_once_and_leak_nothing(corpus):
    for fold in folds(corpus, "disjoint", Cheap):
        assert not len(fold.validation)
        assert sorted(np.concatenate([inner.validation for inner in fold.inner])) == list(fold.train)
        for inner in fold.inner:
            assert set(inner.train) <= set(fold.train)
            assert not contents(corpus, inner.train) & contents(corpus, inner.validation)
