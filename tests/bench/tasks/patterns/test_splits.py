from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.tasks.patterns import splits
from twinbench.tasks.patterns.splits import folds
from twinbench.tasks.patterns.types import PatternCorpus, Question

SHARES = {"test": 0.15, "dev": 0.15}
rows = st.lists(st.tuples(*(st.integers(0, most).map(str) for most in (40, 40, 15))), max_size=40)


def questions_of(drawn):
    every = [*drawn, *((name,) * 3 for name in "uvwxyz")]
    return [Question("", text, ("p",), group, "train", query_key=sql) for text, sql, group in every]


@given(rows)
def test_no_text_sql_or_group_is_on_two_sides_and_no_part_is_empty(drawn):
    questions = questions_of(drawn)
    parts = splits.cut(splits.blocks(questions, [each.group for each in questions]), SHARES)
    assert set(parts) == {"train", "dev", "test"}
    for name in ("text", "query_key", "group"):
        values = [getattr(each, name) for each in questions]
        assert len(set(zip(values, parts, strict=True))) == len(set(values))
    assert splits.units(questions[::-1]) == splits.units(questions)[::-1]


@given(rows)
def test_cross_validation_tests_each_question_once_and_leaks_nothing(drawn):
    questions = questions_of(drawn)
    folds = splits.folds(PatternCorpus(("a",), tuple(questions), cross_validated=True), splits.DISJOINT)
    assert sorted(item for fold in folds for item in fold.test) == list(range(len(questions)))
    for fold in folds:
        for name in ("text", "query_key", "group"):
            train, test = (
                {getattr(questions[item], name) for item in items} for items in (fold.train, fold.test)
            )
            assert not train & test


def in_databases(seed):
    """Paraphrases in pairs, 40 questions a database. The first three databases are the test part."""
    pick = Random(seed)
    questions = [
        Question(
            f"{database}{number}",
            f"question {pick.random()}",
            ("p",),
            database,
            "test" if database in "abc" else pick.choice(["train", "dev"]),
            skeleton="select _",
            query_key=f"{database}{number // 2}",
            database=database,
        )
        for database in "abcdefgh"
        for number in range(40)
    ]
    pick.shuffle(questions)
    return PatternCorpus(("only",), tuple(questions))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("split", ["own-database", "own-database-dev"])
def test_a_split_within_databases_tests_each_question_once_beside_its_own_database(seed, split):
    corpus = in_databases(seed)
    tested = []
    for fold in folds(corpus, split):
        parts = [
            [corpus.questions[item] for item in items] for items in (fold.train, fold.validation, fold.test)
        ]
        for part, size in zip(parts, (28, 4, 8), strict=True):
            assert list(Counter(each.database for each in part).values()) == [size] * 3
        assert len({each.query_key for part in parts for each in part}) == 60
        assert sum(len({each.query_key for each in part}) for part in parts) == 60
        tested += parts[2]
    assert len(set(tested)) == 120
    assert {each.part == "test" for each in tested} == {split == "own-database"}
