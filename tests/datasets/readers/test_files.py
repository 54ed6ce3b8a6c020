import bz2
import gzip
import lzma
import os
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.table_files import WRITERS
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.files import EXTENSIONS, read_one
from twinbench.datasets.readers.frame import table_from_frame
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.sources.local import LocalFolder
from twinbench.datasets.sources.references import one_table, read_tables
from twinbench.datasets.sources.selection import Selection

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
@settings(max_examples=30)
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
    (tmp_path / "old.doc").touch()
    (tmp_path / "image.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    os.mkfifo(tmp_path / "pipe.csv")
    causes = {
        "old.doc": r"\.xlsx",
        "image.csv": "binary",
        "pipe.csv": "plain file",
        "gone.csv": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=f"{name}.*: .*{cause}"):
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
    entries = LocalFolder(tmp_path).listing(Selection()).entries
    names = [name for path in sorted(entries) for name in entries[path].tables(Cap(), None, [])]
    assert names == [
        "sub/one.csv",
        "sub/tables.jsonl#a",
        "sub/tables.jsonl#7",
        "a",
        "7",
        "two.html#1",
        "two.html#2",
    ]


def test_one_table_of_a_path_a_part_a_table_or_a_frame(tmp_path):
    first, second = Table.of([["a"], ["1"]]), Table.of([["b"], ["2"]])
    path = tmp_path / "no #1.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"a": [1]}).to_excel(book, sheet_name="2", index=False)
        pd.DataFrame({"b": [2]}).to_excel(book, sheet_name="Q#4", index=False)
    assert one_table(f"{path}#1") == one_table(pd.DataFrame({"a": [1]})) == one_table(first) == first
    assert one_table(f"{path}#2") == one_table(f"{path}#q#4") == second
    for wrong, cause in [
        (path, "Holds 2 tables"),
        (f"{path}#3", "no table '3'.*'Q#4'"),
        ([["a"]], "A list isn't"),
    ]:
        with pytest.raises(UserError, match=cause):
            one_table(wrong)


def test_a_name_cannot_steer_the_terminal(tmp_path):
    with pytest.raises(UserError, match=r"\\x1b\[2J.csv"):
        read_tables(tmp_path / "\x1b[2J.csv")


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("compression", COMPRESSORS)
def test_compression_changes_nothing(tmp_path, extension, compression):
    WRITERS[extension](tmp_path / "t", ROWS, "Towns")
    data, compress = (tmp_path / "t").read_bytes(), COMPRESSORS[compression]
    path = tmp_path / f"t.{extension}.{compression}"
    path.write_bytes(compress(data[:20]) + compress(data[20:]))  # in two streams, as parallel tools write
    assert read_tables(path) == [Table.of(ROWS, "Towns")]
    path.write_bytes(compress(data)[:-9])
    with pytest.raises(UserError, match="Not a readable"):
        read_tables(path)


@pytest.mark.parametrize("extension", WRITERS)
def test_a_file_is_read_from_wherever_a_callable_opens_it(tmp_path, extension):
    WRITERS[extension](tmp_path / "t", ROWS)
    with zipfile.ZipFile(tmp_path / "lake.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "t", "t")
    with zipfile.ZipFile(tmp_path / "lake.zip") as archive:
        file = InputFile(f"zip://t.{extension}", opener=lambda: archive.open("t"))
        assert read_one(file) == Table.of(ROWS)
        with pytest.raises(UserError, match=f"^zip://t.{extension}: Has no table"):
            read_one(file, "2")


@pytest.mark.parametrize("extension", ["html", "tsv", "xlsx"])
def test_what_web_sites_export_as_xls(tmp_path, extension):
    WRITERS[extension](tmp_path / "t.xls", ROWS, "Towns")
    assert read_tables(tmp_path / "t.xls") == [Table.of(ROWS, "Towns")]


@pytest.mark.parametrize(("rows", "unwanted"), [(10, {"pyarrow", "numpy"}), (5000, set())])
def test_a_plain_csv_file_loads_nothing_that_it_does_not_need(tmp_path, rows, unwanted):
    (tmp_path / "t.csv").write_text("a,b\n" + '1.50,"é"\n' * rows, encoding="utf-8")
    code = "import sys, twinbench; twinbench.read_tables('t.csv', max_rows=99); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"lxml", "openpyxl", "pandas", "markdown_it", *unwanted} & set(loaded)
