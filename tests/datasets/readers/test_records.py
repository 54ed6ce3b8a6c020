import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.core.errors import UserError
from twinbench.core.exchange import FileRow, read_number
from twinbench.datasets import limits
from twinbench.datasets.readers.records import read_records


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_records(tmp_path / name, ["name", "score"])


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("r.csv", 'name,score\na,"1,5"\nb\n', [2, 3]),
        ("r.csv", "\ufeffScores, by name;\r\n;\r\n Score ;NAME;\r\n1,5;a;\r\n\r\n;b\r\n", [4, 6]),
        ("r.tsv", "\tname\tscore\n0\ta\t1,5\n1\tb\t\n", [2, 3]),
        ("r.jsonl", '{"Name": "a", "score": "1,5"}\n\n{"score": null, "name": " b"}\n', [1, 3]),
        ("r.json", '[{"name": "a", "score": "1,5"}, {"score": null, "name": "b"}]', [1, 2]),
    ],
)
def test_records_have_their_line_and_named_values(tmp_path, name, text, lines):
    values = [{"name": "a", "score": "1,5"}, {"name": "b", "score": ""}]
    assert read(tmp_path, name, text) == list(map(FileRow, lines, values))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.csv", "", "empty"),
        ("r.csv", "Title\nname;points\na;1", "line 2: No column 'score' among 'name, points'"),
        ("r.csv", "name,score,Score\na,1,2", "line 1: Two columns are named 'score'"),
        ("r.csv", 'name,score,\n"a\nb",1\nc,1,5', "line 4: More cells"),
        ("r.jsonl", '{"name": "a", "score": 1}\n{"name": "b"}', "line 2: No column 'score'"),
    ],
)
def test_mistakes_are_named(tmp_path, name, text, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(tmp_path, name, text)


def test_other_names_of_a_column_in_a_gzipped_file_of_a_given_encoding(tmp_path):
    (tmp_path / "r.csv.gz").write_bytes(gzip.compress("Title\nQuestion;query;SQL\nŁ;a;b".encode("cp1250")))
    aliases = {"text": ["utterance", "question"], "sql": ["query"]}
    [record] = read_records(tmp_path / "r.csv.gz", ["text"], encoding="cp1250", aliases=aliases)
    assert record == FileRow(3, {"text": "Ł", "query": "a", "sql": "b"})


def test_a_file_of_labels_may_have_as_many_cells_as_a_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 200)
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 1000)
    assert len(read(tmp_path, "r.csv", "name,score\n" + "a,1\n" * 500)) == 500
    with pytest.raises(UserError, match="limit of 1,000 cells"):
        read(tmp_path, "r.csv", "name,score\n" + "a,1\n" * 501)


def number(text):
    return read_number(Path("r.csv"), FileRow(7, {"score": text}), "score")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_finite_number_is_read_exactly(value):
    assert number(repr(value)) == value


def test_numbers_as_people_write_them():
    assert list(map(number, ["1,5", "0,125", "−2", "１.５", "1,5E-01"])) == [1.5, 0.125, -2, 1.5, 0.15]


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "n/a", "1_0", "5%", "1.234,5", "1,234"])
def test_other_numbers_are_refused(text):
    with pytest.raises(UserError, match=f"r.csv, line 7: The score '{text}'"):
        number(text)


@pytest.mark.parametrize(
    ("text", "cause"), [("```csv\na,b\n1,2\n```", "code fence"), ("<html><p>a,b</p>", "failed download")]
)
def test_other_content_is_named(tmp_path, text, cause):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_records(tmp_path / "pairs.csv", ["a"])
