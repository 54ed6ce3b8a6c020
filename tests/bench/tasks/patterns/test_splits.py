from hypothesis import given
from hypothesis import strategies as st

from twinbench.tasks.patterns import splits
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
