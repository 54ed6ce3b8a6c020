import json
from collections import Counter

import pytest

from support.upstream import write_tar
from twinbench.core.table import Table
from twinbench.datasets.patterns.wikisql import WikiSql, WikiSqlCells
from twinbench.datasets.patterns.wikisql.archive import (
    UNTYPED,
    read_official_splits,
    read_training_tables,
    read_typed_by_cells,
)
from twinbench.datasets.patterns.wikisql.sources import SOURCE, measure_archive
from twinbench.datasets.patterns.wikisql.templates import declared_type, type_of_cells

# As upstream has it: with titles, numbers among the cells, and rows in every part.
TABLE = {
    "id": "1-1",
    "page_title": "Lakes",
    "header": ["Lake", "Depth", "Survey date", "Boats"],
    "types": ["text", "real", "text", "text"],
    "rows": [["Pine", 12, "May 3, 2001", "4"], ["Reed", 7.5, "4 June 2002", "1,200"]],
}
QUESTIONS = [
    ("What is the greatest depth of Pine?", 1, 1, [[0, 0, "Pine"]]),
    ("When was a lake between 5 and 9 deep surveyed?", 2, 0, [[1, 1, 5], [1, 2, 9]]),
    ("How many boat counts has Reed at depth 7.5?", 3, 3, [[0, 0, "Reed"], [1, 0, 7.5]]),
    ("Which lake?", 0, 0, []),
    ("Is 12-7 = 5.00000?", 0, 0, []),
]


def write_archive(path, table=TABLE, questions=QUESTIONS):
    lines = (
        json.dumps(
            {"phase": 1, "table_id": "1-1", "question": text, "sql": {"sel": sel, "agg": agg, "conds": conds}}
        )
        for text, sel, agg, conds in questions
    )
    files = {"jsonl": "\n".join(lines) + "\n", "tables.jsonl": json.dumps(table) + "\n"}
    parts = ("train", "dev", "test")
    return write_tar(
        path, {f"data/{part}.{suffix}": text for part in parts for suffix, text in files.items()}
    )


@pytest.fixture
def archive(tmp_path):
    return write_archive(tmp_path / "data.tar.bz2")


def test_upstreams_form_on_the_official_splits(archive):
    corpus = read_official_splits(archive, {2})
    assert [question.pattern for question in corpus.questions if question.part == "dev"] == [
        ("number", "MAX", "1", "0", "0"),
        ("date", "none", "0", "1", "1"),
        ("text", "COUNT", "2", "0", "0"),
    ]
    assert [question.id for question in corpus.questions if question.part == "test"] == ["test-1", "test-3"]
    assert corpus.dropped == {UNTYPED: 1, "too short": 3, "hardly alphabetic": 3}


def test_upstreams_form_typed_by_cells(archive):
    assert [each.pattern[0] for each in read_typed_by_cells(archive).questions] == [
        "number",
        "date",
        "number",
    ]
    assert read_training_tables(archive) == [
        Table.of(
            [TABLE["header"], ["Pine", "12", "May 3, 2001", "4"], ["Reed", "7.5", "4 June 2002", "1,200"]]
        )
    ]


def test_a_copy_is_verified_by_its_questions(archive, tmp_path):
    without_rows = write_archive(tmp_path / "a.tar.bz2", table=TABLE | {"rows": None})
    fewer_questions = write_archive(tmp_path / "b.tar.bz2", questions=QUESTIONS[1:])
    assert measure_archive(without_rows) == measure_archive(archive) != measure_archive(fewer_questions)
    assert read_official_splits(without_rows, ()).fingerprint == read_official_splits(archive, ()).fingerprint
    assert not SOURCE.matches(archive)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200", "-3.5", "40%", "—", ""], "number"),
        (["2001-05-03", "3/5/01", "Sept. 4", "Friday, 4 May 2001 (night)", "June 1999"], "date"),
        (["1", "2", "3", "4", "none"], "number"),
        (["1", "2", "3", "none"], "text"),
        (["3-1", "2-0"], "text"),
        (["12 marinas", "Marsh 12"], "text"),
        ([], "text"),
    ],
)
def test_typing_by_cells(cells, expected):
    assert type_of_cells(cells) == expected


def test_a_date_header_has_the_whole_word():
    assert [declared_type(name, "text") for name in ("Original airdate", "Candidate")] == ["date", "text"]


def test_the_official_splits(mirror):
    corpus = WikiSql().load()
    assert Counter(question.part for question in corpus.questions) == {
        "train": 56262,
        "dev": 8413,
        "test": 15461,
    }
    assert corpus.dropped == {UNTYPED: 396, "too short": 34, "hardly alphabetic": 88}
    assert len(corpus.questions) + sum(corpus.dropped.values()) == 56_355 + 8_421 + 15_878
    assert corpus.fingerprint == "2f51d15634bc2b85"


def test_typed_by_cells_no_table_is_in_two_parts(mirror):
    corpus = WikiSqlCells().load()
    assert Counter(question.part for question in corpus.questions) == {
        "test": 11305,
        "train": 39445,
        "dev": 5512,
    }
    placed = {(question.group, question.part) for question in corpus.questions}
    assert len(placed) == len(dict(placed))
    assert corpus.fingerprint == "dc09992fcde32846"
