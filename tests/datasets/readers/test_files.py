import os
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.table_files import WRITERS
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.readers.files import EXTENSIONS, named_tables, read_tables, table_files
from twinbench.datasets.readers.frame import table_from_frame

ROWS = [
    ["Code", "Town", "Share"],
    ["007", "Zürich & Zug", "1,5"],
    ["NA", "東京", ""],
    ["1.50", "a; b", "12%"],
]

words = st.text("ab07é東,;|\"'<>&*_#\\.-", min_size=1, max_size=6)
cells = st.lists(words, min_size=1, max_size=2).map(" ".join)
grids = st.integers(2, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=2, max_size=5)
)


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("caption", ["", "Towns, by share"])
def test_the_same_table_reads_the_same_in_every_format(tmp_path, extension, caption):
    path = tmp_path / f"not a caption.{extension.upper()}"
    WRITERS[extension](path, ROWS, caption)
    assert read_tables(path) == [Table.of(ROWS, "" if extension == "parquet" else caption)]


def test_a_data_frame_reads_the_same():
    assert table_from_frame(pd.DataFrame(ROWS[1:], columns=ROWS[0]), "Towns") == Table.of(ROWS, "Towns")


@pytest.mark.parametrize("extension", ["xlsx", "parquet", "jsonl", "html", "xml", "md"])
@given(rows=grids)
def test_any_grid_survives_writing_and_reading(tmp_path_factory, extension, rows):
    path = tmp_path_factory.getbasetemp() / f"grid.{extension}"
    WRITERS[extension](path, rows)
    assert read_tables(path) == [Table.of(rows)]


@pytest.mark.parametrize("extension", WRITERS)
@settings(max_examples=25)
@given(start=st.floats(0, 1), length=st.integers(0, 30), noise=st.binary(max_size=6))
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path_factory, extension, start, length, noise):
    path = tmp_path_factory.getbasetemp() / f"damaged.{extension}"
    WRITERS[extension](path, ROWS, "Towns")
    data = path.read_bytes()
    place = int(start * len(data))
    path.write_bytes(data[:place] + noise + data[place + length :])
    try:
        outcome = read_tables(path)
    except UserError as error:
        outcome = str(error)
    assert isinstance(outcome[0], Table) or (outcome.startswith(str(path)) and "\n" not in outcome)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_an_empty_file_is_refused_by_name(tmp_path, extension):
    (tmp_path / f"void{extension}").touch()
    with pytest.raises(UserError, match=f"void{extension}"):
        read_tables(tmp_path / f"void{extension}")


def test_what_is_no_table_file_is_refused(tmp_path):
    (tmp_path / "old.xls").touch()
    (tmp_path / "image.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    os.mkfifo(tmp_path / "pipe.csv")
    causes = {
        "old.xls": r"\.xlsx",
        "image.csv": "binary",
        "pipe.csv": "plain file",
        "gone.csv": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=f"{name}: .*{cause}"):
            read_tables(tmp_path / name)


def test_tables_are_named_by_path_number_or_id(tmp_path):
    (tmp_path / "sub").mkdir()
    collection = '{"id": "a", "rows": [["x"]]}\n{"id": 7, "header": ["y"], "rows": []}\n'
    texts = {
        "sub/one.csv": "a,b",
        "two.html": "<table><tr><td>a</table><table><tr><td>b</table>",
        "tables.jsonl": collection,
        "sub/tables.jsonl": collection,
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    names = [name for path in table_files(tmp_path) for name in named_tables(path, tmp_path)]
    assert names == [
        "sub/one.csv",
        "sub/tables.jsonl#a",
        "sub/tables.jsonl#7",
        "a",
        "7",
        "two.html#1",
        "two.html#2",
    ]


def test_listing_skips_hidden_lock_and_other_files(tmp_path):
    for name in ["b.CSV", "a/c.md", ".d.csv", ".git/e.csv", "~$f.xlsx", "g.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert table_files(tmp_path) == [tmp_path / "a/c.md", tmp_path / "b.CSV"]
    with pytest.raises(UserError, match="gone: Can't be listed"):
        table_files(tmp_path / "gone")


def test_a_plain_csv_file_loads_no_other_format(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    code = "import sys, twinbench.datasets.readers.files as f; f.read_tables('t.csv'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"clevercsv", "lxml", "openpyxl", "pyarrow", "pandas", "markdown_it", "pylatexenc"} & set(
        loaded
    )
