import gzip
import sys
import tracemalloc
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from support.table_files import WRITERS, write_xlsx
from twinbench.core.errors import UserError
from twinbench.datasets import limits
from twinbench.datasets.readers.files import read_content
from twinbench.datasets.sources.references import read_tables

SHEET = "xl/worksheets/sheet1.xml"
TEXTS = {
    "padded.csv": ("a," * 20_000 + "\n" + "b\n" * 20_000, "cells"),
    "wide.csv": ("," * 9_000_000, "cells"),
    "columns.csv": ("a," * 200_000, "columns"),
    "quotes.csv": ("a,b\n" + 'a","b\n' * 5_000, "never closed"),
    "span.html": ("<table><tr><td colspan=999999999999999>a</table>", "merged cell"),
    "spans.html": ("<table><tr><td colspan=9000>a<td>b" + "<tr><td>c" * 1_000, "cells"),
    "repeats.html": ("<table><tr><td colspan=9000>" + "a" * 100_000, "characters"),
    "deep.html": ("<table><tr><td>" + "<div>" * 150, "nesting"),
    "deeper.html": ("<table><tr><td>a</table>" + "<div>" * 50_000, "nesting"),
    "deep.xml": ("<a>" * 5_000 + "</a>" * 5_000, "nesting"),
    "deep.jsonl": ("[" * 200 + "]" * 200, "nesting"),
    "deeper.jsonl": ("[" * 100_000, "nesting"),
    "keys.jsonl": ("".join(f'{{"k{number}": 1}}\n' for number in range(5_000)), "cells"),
    "deep.md": (">" * 500 + " a", "nesting"),
    "wide.md": ("|a" * 300_000, "cells"),
}


def assert_refused_in_little_memory(path, cause):
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=f"{path.name}.*{cause}"):
            read_tables(path)
        assert tracemalloc.get_traced_memory()[1] < 64 * 2**20
    finally:
        tracemalloc.stop()


def edited_workbook(path, edit):
    write_xlsx(path, [["a", "b"], ["c", "d"]])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[SHEET] = edit(parts[SHEET])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("name", TEXTS)
def test_text_past_a_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_CELLS", 200_000 if name != "columns.csv" else limits.MAX_CELLS)
    text, cause = TEXTS[name]
    (tmp_path / name).write_text(text)
    assert_refused_in_little_memory(tmp_path / name, cause)


@pytest.mark.parametrize("extension", WRITERS)
def test_a_huge_file_of_nothing_is_refused_unread(tmp_path, extension):
    with (tmp_path / f"t.{extension}").open("wb") as file:
        file.truncate(2**32)
    assert_refused_in_little_memory(tmp_path / f"t.{extension}", "(bytes|binary|Not a readable)")


def test_gzip_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 20)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress((b"a" * 9 + b"\n") * 2**21))
    assert_refused_in_little_memory(tmp_path / "t.csv.gz", "unpacked")


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 2**20)
    (tmp_path / "t.csv").write_bytes(b"a" * 2**22)
    assert_refused_in_little_memory(tmp_path / "t.csv", "one line")


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        (b'</sheetData><mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>', "merged cell"),
        (b'</sheetData><mergeCells><mergeCell ref="A1:ZZ9000"/></mergeCells>', "cells"),
        (b'<row><c r="XFD3"><v>1</v></c></row>' * 60 + b"</sheetData>", "cells"),
    ],
    ids=["span", "area", "cells"],
)
def test_a_workbook_past_a_limit_is_refused(tmp_path, monkeypatch, ending, cause):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 500_000)
    path = edited_workbook(tmp_path / "t.xlsx", lambda sheet: sheet.replace(b"</sheetData>", ending))
    assert_refused_in_little_memory(path, cause)


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    path = edited_workbook(tmp_path / "t.xlsx", lambda sheet: sheet + b" " * 2**23)
    assert_refused_in_little_memory(path, "unpacked")


def test_a_workbook_reads_no_external_entity(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f'<!DOCTYPE worksheet [<!ENTITY x SYSTEM "{tmp_path}/private.txt">]><worksheet'.encode()
    row = b'<row><c t="str"><v>e&x;</v></c></row></sheetData>'
    path = edited_workbook(
        tmp_path / "t.xlsx", lambda sheet: sheet.replace(b"<worksheet", doctype).replace(b"</sheetData>", row)
    )
    assert read_tables(path)[0].rows[-1] == ("e", "")


def test_parquet_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PARQUET_BYTES", 2**20)
    pq.write_table(pa.table({"a": pa.nulls(2**20)}), tmp_path / "long.parquet")
    assert_refused_in_little_memory(tmp_path / "long.parquet", "unpacked")
    repeated = pa.DictionaryArray.from_arrays([0] + [1] * 100_000, ["a", "a" * 2**20])
    pq.write_table(
        pa.table({"a": repeated}), tmp_path / "repeats.parquet", store_schema=False, compression="zstd"
    )
    assert_refused_in_little_memory(tmp_path / "repeats.parquet", "unpacked")


def repeated(value, times):
    """A list that takes little room until it is read back."""
    items = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), times), [value])
    return pa.ListArray.from_arrays([0] * 1000 + [times], items)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_one_batch_cannot_exhaust_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BATCH_MEMORY_BYTES", 2**25)
    pq.write_table(pa.table({"a": repeated("a" * 2**20, 4000)}), tmp_path / "t.parquet", store_schema=False)
    assert_refused_in_little_memory(tmp_path / "t.parquet", "32 MiB of memory")

    table, path = pa.table({"a": pa.repeat("a" * 2**14, 2**12)}), tmp_path / "t.arrow"
    feather.write_feather(table, path, compression="zstd")
    assert_refused_in_little_memory(path, "32 MiB of memory")
    feather.write_feather(table, path, compression="lz4", chunksize=100)
    assert read_content(path.name, path.read_bytes(), max_rows=1)[0].row_count == 2**12


@pytest.mark.parametrize(("value", "times"), [(True, 2**23), ("a" * 2**20, 4000)], ids=["items", "texts"])
def test_a_giant_row_is_refused_before_it_becomes_text(tmp_path, value, times):
    feather.write_feather(pa.table({"a": repeated(value, times)}), tmp_path / "t.arrow")
    assert_refused_in_little_memory(tmp_path / "t.arrow", "one row")


def test_the_manual_states_each_limit():
    manual = (Path(__file__).parents[3] / "docs" / "reference" / "files.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.startswith("MAX_"):
            assert (f"| {value // 2**20} MiB" if name.endswith("BYTES") else f"| {value:,} ") in manual, name


def test_a_workbook_with_an_endless_row_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MARKUP_BYTES", 2**17)
    row = b"<row>" + b"<c/>" * 2**16 + b"</row></sheetData>"
    path = edited_workbook(tmp_path / "t.xlsx", lambda sheet: sheet.replace(b"</sheetData>", row))
    assert_refused_in_little_memory(path, "one piece")
