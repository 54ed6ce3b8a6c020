import pytest

from twinbench import UserError, load_dataset
from twinbench.datasets.folder import FolderDataset

HEADER = "left,right,left_column,right_column"
TABLES = {
    "people.csv": "Name,Birth date,zip\nAda,1815-12-10,W1\nAlan,1912-06-23,W9\n",
    "staff.csv": "surname,dob,code,code\nHopper,1906-12-09,10001,A\nNoether,1882-03-23,91052,B\n",
    "rivers.csv": "river,km\nNile,6650\nRhine,1230\n",
}


@pytest.fixture
def folder(tmp_path):
    def write(*lines):
        (tmp_path / "tables").mkdir(exist_ok=True)
        for name, text in TABLES.items():
            (tmp_path / "tables" / name).write_text(text)
        (tmp_path / "matches.csv").write_text("\n".join(lines))
        return tmp_path

    return write


def named(corpus, pair, column_pairs):
    left, right = corpus.tables[pair.left].header, corpus.tables[pair.right].header
    return sorted((left[row], right[column]) for row, column in column_pairs)


def test_matches_are_read_by_name_in_either_direction(folder):
    rows = ["people,staff,Name,surname", "staff.csv,People,DOB,birth  date", "people,staff,Name,surname"]
    corpus = load_dataset(folder(HEADER, *rows, "rivers,staff,,")).corpus
    pairs = {pair.left: pair for pair in corpus.pairs}
    people = pairs["people.csv"]
    assert named(corpus, people, people.matches) == [("Birth date", "dob"), ("Name", "surname")]
    assert (people.judged, pairs["rivers.csv"].matches) == (None, ())
    again = load_dataset(folder(HEADER, "rivers,staff,,", *rows[::-1])).corpus
    assert (again.fingerprint, again.pairs) == (corpus.fingerprint, corpus.pairs)


def test_with_a_false_label_only_the_listed_pairs_are_judged(folder):
    rows = ["people,staff,zip,code,2,yes", "people,staff,zip,dob,,0.0"]
    corpus = load_dataset(folder(f"{HEADER},right_position,label", *rows)).corpus
    [pair] = corpus.pairs
    assert named(corpus, pair, pair.judged) == [("zip", "code"), ("zip", "dob")]
    assert corpus.tables["staff.csv"].body[0][pair.matches[0][1]] == "10001"


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ([HEADER, "people,staff,zip,code"], "line 2.*2 columns.*right_position"),
        ([HEADER, "people,staff,Nme,surname"], "Did you mean 'Name'"),
        ([HEADER, "people,staff,Name,"], "No right column"),
        ([HEADER, "people,people,Name,Name"], "on both sides"),
        ([HEADER, "people,staff,,"], "No row is a match"),
        ([HEADER, "people,staff,Name,surname", "people,staff,,"], "line 3.*no match"),
        ([f"{HEADER},label", "people,staff,Name,surname,maybe"], "neither true nor false"),
        ([f"{HEADER},label", "people,staff,Name,surname,1", "staff,people,surname,Name,0"], "opposite"),
        ([f"{HEADER},group", "people,staff,Name,surname,a", "people,staff,zip,dob,b"], "another group"),
    ],
)
def test_a_mistake_is_named_with_its_line(folder, lines, said):
    with pytest.raises(UserError, match=said):
        load_dataset(folder(*lines))


def test_a_lake_may_hold_a_table_called_matches(tmp_path):
    (tmp_path / "matches.csv").write_text("home,away\nLeeds,York\n")
    assert FolderDataset(tmp_path).task == "search"
