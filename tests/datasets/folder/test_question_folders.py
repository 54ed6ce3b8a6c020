import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.core.errors import UserError
from twinbench.datasets.folder import FolderDataset
from twinbench.datasets.folder.splitting import split_questions
from twinbench.tasks.patterns.sql import CONSTITUENTS, sql_pattern

SHARES = {"test": 0.15, "dev": 0.15}


def load(tmp_path, text, name="questions.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return FolderDataset(tmp_path).load()


def test_questions_are_split_whatever_their_order(tmp_path):
    rows = [f"How long is river {number}?,p{number % 3}" for number in range(100)]
    corpus = load(tmp_path, "\n".join(["Text,Pattern", *rows]))
    assert Counter(question.part for question in corpus.questions) == {"train": 70, "dev": 15, "test": 15}
    assert load(tmp_path, "\n".join(["text,pattern", *reversed(rows)])).fingerprint == corpus.fingerprint


def test_a_question_typed_another_way_stays_on_the_same_side(tmp_path):
    rows = [
        f"{text},p{number % 3}" for number in range(50) for text in (f"What's {number}?", f"what’s  {number}")
    ]
    parts = [question.part for question in load(tmp_path, "\n".join(["text,pattern", *rows])).questions]
    assert parts[::2] == parts[1::2]


@given(st.lists(st.tuples(st.integers(0, 40).map(str), st.integers(0, 15).map(str)), max_size=40))
def test_no_text_or_group_is_on_two_sides_and_no_part_is_empty(rows):
    texts, groups = zip(*rows, *((name, name) for name in "xyz"), strict=True)
    parts = split_questions(texts, groups, SHARES)
    assert set(parts) == {"train", "dev", "test"}
    assert len(set(zip(texts, parts, strict=True))) == len(set(texts))
    assert len(set(zip(groups, parts, strict=True))) == len(set(groups))
    assert split_questions(texts[::-1], groups[::-1], SHARES) == parts[::-1]


def test_dev_is_cut_from_train_by_group(tmp_path):
    rows = [f"q{n},p{n % 2},{'Test' if n < 10 else 'train'},g{n // 2}" for n in range(50)]
    parts = [each.part for each in load(tmp_path, "\n".join(["text,pattern,split,group", *rows])).questions]
    assert parts[:10] == ["test"] * 10
    assert Counter(parts[10:]) == {"train": 34, "dev": 6}
    assert parts[::2] == parts[1::2]


def test_given_splits_and_constituents_are_kept(tmp_path):
    rows = [("a", "COUNT.", 1, "train"), ("b", "", 2, "Validation"), ("c", "count", 0, "test")]
    keys = ("text", "pattern_operation", "pattern_conditions", "split")
    text = "\n".join(json.dumps(dict(zip(keys, row, strict=True))) for row in rows)
    corpus = load(tmp_path, text, "questions.jsonl")
    assert corpus.constituents == ("conditions", "operation")
    expected = [(("1", "count"), "train"), (("2", ""), "dev"), (("0", "count"), "test")]
    assert [(question.pattern, question.part) for question in corpus.questions] == expected


def test_patterns_come_from_sql_in_the_given_dialect(tmp_path):
    (tmp_path / "dataset.toml").write_text('sql_dialect = "tsql"')
    rows = ["a,SELECT TOP 3 x FROM t", "b,SELECT COUNT(*) FROM t WHERE x > 1", "c,SELECT x FROM t"]
    corpus = load(tmp_path, "\n".join(["text,sql", *rows]))
    assert corpus.constituents == CONSTITUENTS
    assert corpus.questions[0].pattern == sql_pattern("SELECT y FROM u LIMIT 1")
    assert corpus.questions[1].pattern == ("count(*)", "table", "_ > _", "-", "-", "-", "-", "-")


# Those on one line have the same structure, and no two lines have.
STRUCTURES = [
    ["SELECT a FROM t", "select T1.`b` AS c from s.u AS T1; -- note", "(SELECT [a b] FROM t)"],
    ["SELECT * FROM t", "SELECT t.* FROM t"],
    ["SELECT a, MAX(b) FROM t", "SELECT max(c), d FROM u"],
    ["SELECT DISTINCT a FROM t"],
    ["SELECT COUNT(a) FROM t"],
    ["SELECT COUNT(DISTINCT a) FROM t"],
    ["SELECT own(a) FROM t", "SELECT OWN(b) FROM u"],
    ["SELECT a FROM t WHERE b = 1", "SELECT a FROM t WHERE (c = 'x')", 'SELECT a FROM t WHERE c = "x"'],
    ["SELECT a FROM t WHERE b > -1.5", "SELECT a FROM t WHERE b > ?"],
    ["SELECT a FROM t WHERE b = 1 AND c > 2 AND d = 3", "SELECT a FROM t WHERE c > 2 AND (b = 1 AND d = 3)"],
    ["SELECT a FROM t WHERE b = 1 OR c > 2 OR d = 3"],
    ["SELECT a FROM t WHERE b IN (1)", "SELECT a FROM t WHERE b IN ('x', 'y')"],
    ["SELECT a FROM t WHERE b NOT IN (1)"],
    ["SELECT a FROM t WHERE b LIKE 'x'"],
    ["SELECT a FROM t WHERE b NOT LIKE 'x'"],
    ["SELECT a FROM t WHERE b IS NULL"],
    ["SELECT a FROM t WHERE b IS NOT NULL"],
    ["SELECT a FROM t WHERE b IN (SELECT c FROM u)"],
    ["SELECT a FROM t WHERE b IN (SELECT c FROM u WHERE d = 1)"],
    ["SELECT a FROM t JOIN u ON t.a = u.a", "SELECT a FROM t x INNER JOIN u y USING (b)"],
    ["SELECT a FROM t LEFT JOIN u ON t.a = u.a", "SELECT a FROM t LEFT OUTER JOIN u ON t.a = u.a"],
    ["SELECT a FROM t, u", "SELECT a FROM t CROSS JOIN u"],
    ["SELECT a FROM (SELECT a FROM t) x", "SELECT b FROM (SELECT b FROM u)"],
    ["SELECT a FROM t GROUP BY a"],
    ["SELECT a FROM t GROUP BY a HAVING COUNT(*) > 1"],
    ["SELECT a FROM t ORDER BY a", "SELECT a FROM t ORDER BY 1 ASC"],
    ["SELECT a FROM t ORDER BY a DESC"],
    ["SELECT a FROM t ORDER BY a DESC LIMIT 1", "SELECT a FROM t ORDER BY b DESC LIMIT 5"],
    ["SELECT a FROM t UNION SELECT a FROM u"],
    ["SELECT a FROM t UNION ALL SELECT a FROM u"],
    ["SELECT a FROM t EXCEPT SELECT a FROM u"],
    ["WITH x AS (SELECT a FROM t) SELECT a FROM x", "WITH y(b) AS (SELECT b FROM u) SELECT b FROM y"],
    ["SELECT RANK() OVER (ORDER BY a) FROM t"],
]


def test_sql_is_reduced_to_its_structure():
    patterns = [{sql_pattern(sql) for sql in alike} for alike in STRUCTURES]
    assert [each for each in patterns if len(each) > 1] == []
    assert len(set().union(*patterns)) == len(STRUCTURES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,pattern\na,p", "line 1: No column 'text'"),
        ("text,answer\na,p", "No patterns"),
        ("text,pattern,pattern_a\na,p,q", "both pattern and"),
        ("text,pattern\na,p\nb,", "line 3: The pattern is empty"),
        ("text,pattern\na,p\nb,p\nc,p", "One class only"),
        ("text,pattern\na,p\nb,q\nc,p\nA?,q", "line 5: Contradictory labels: line 2"),
        ("text,pattern,group\na,p,x\nb,q,y\nb,q,z", "Too few groups to split: 2"),
        ("text,pattern,split\na,p,train\nb,q,later", "line 3: Unknown split 'later'"),
        ("text,pattern,split\na,p,train\nb,q,dev", "No question's split is test"),
        ("text,sql\na,SELECT a FROM t\nb,SELECT a FROM WHERE", "line 3: Not valid sqlite SQL"),
        ("text,sql\na,SELECT 'open", "line 2: Not valid sqlite SQL"),
        ("text,sql\na,plain words", "line 2: .* isn't one SELECT"),
        ("text,sql\na,SELECT " + "(" * 900 + "1" + ")" * 900, "line 2: .*SQL"),
        ("text,sql\na,SELECT 1" + " + 1" * 2_000, "line 2: The SQL is nested too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_mistakes_get_the_file_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=f"questions.csv.*{message}"):
        load(tmp_path, text)
