import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.readers.files import read_tables
from twinbench.datasets.readers.frame import table_from_frame
from twinbench.datasets.readers.grid import Cell, expand_spans

MERGED = Table.of([["Team", "Score", "Score"], ["Team", "home", "away"], ["Reds", "1", "2"]], "Results")
MERGED_ROWS = (
    '<tr><th rowspan="2">Team</th><th colspan="2">Score</th></tr><tr><th>home</th><th>away</th></tr>'
    "<tr><td>R<b>ed</b>s</td><td>\n 1 </td><td>2</td></tr>"
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_tables(tmp_path / name)

    return write_and_read


@given(
    st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), max_size=4), min_size=1, max_size=5)
)
def test_a_merged_cell_starts_on_its_row_and_stays_within_its_span(spans):
    rows = [[Cell(f"{y}.{x}", *span) for x, span in enumerate(row)] for y, row in enumerate(spans)]
    grid = expand_spans(rows)
    assert len(grid) == len(rows)
    assert len(set(map(len, grid))) == 1
    for top, row in enumerate(rows):
        for cell in row:
            left = grid[top].index(cell.text)
            places = {
                (y, x) for y, line in enumerate(grid) for x, text in enumerate(line) if text == cell.text
            }
            area = {
                (y, left + x)
                for y in range(top, min(top + cell.rows, len(grid)))
                for x in range(cell.columns)
            }
            assert places <= area
            assert all(grid[y][x] for y, x in area)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.html", f"<table><caption>Results</caption>{MERGED_ROWS}</table>"),
        ("t.html", f"<h2>Results</h2><table>{MERGED_ROWS}</table>"),
        ("t.html", f"<figure><table>{MERGED_ROWS}</table><figcaption>Results</figcaption></figure>"),
        ("t.html", f'<table><tr><th colspan="3">Results</th></tr>{MERGED_ROWS}</table>'),
        ("t.md", f"Text.\n\n<table><caption>Results</caption>{MERGED_ROWS}</table>\n"),
        (
            "t.xml",
            f'<table-wrap xmlns="urn:x"><caption>Results</caption><table>{MERGED_ROWS}</table></table-wrap>',
        ),
    ],
)
def test_spans_are_repeated(read, name, text):
    assert read(name, text) == [MERGED]


def test_html_is_read_as_a_browser_shows_it(read):
    text = (
        "<table><tfoot><tr><td>end<td>3</tfoot><thead><tr><th rowspan=9>a<th colspan=x>b"
        "<script>no</script></thead><tbody><tr><td rowspan=0>x&amp;y"
        "<td>1<br>one<!-- no --><tr><td>2</tbody></table>"
    )
    assert read("t.html", text) == [Table.of([["a", "b"], ["x&y", "1\none"], ["x&y", "2"], ["end", "3"]])]


def test_html_may_declare_its_encoding(tmp_path):
    (tmp_path / "t.html").write_text('<meta charset="iso-8859-2"><table><tr><td>Łódź', encoding="iso-8859-2")
    assert read_tables(tmp_path / "t.html") == [Table.of([["Łódź"]])]


def test_xml_reads_neither_external_entities_nor_its_dtd(read, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "own.dtd").write_text('<!ENTITY nbsp "private">')
    table = "<table><tr><td>a&{};b</td></tr></table>"
    with pytest.raises(UserError, match="line 2: The entity '&x;'"):
        read("t.xml", f'<!DOCTYPE table [<!ENTITY x SYSTEM "{tmp_path}/private.txt">]>\n' + table.format("x"))
    text = f'<!DOCTYPE table SYSTEM "{tmp_path}/own.dtd">' + table.format("nbsp")
    assert read("t.xml", text) == [Table.of([["a\xa0b"]])]


def test_markdown(read):
    text = (
        "# Notes\n\n```\n|no|table|\n|-|-|\n```\n\n"
        "a | b\n--|--\n**x** \\| [y](z) | `1*2`<br><unk> | extra\n\nTable: First\n\n"
        "## Second\n| c |\n|---|\n| 007 |\n"
    )
    first = Table.of([["a", "b"], ["x | y", "1*2\n<unk>", "extra"]], "First")
    assert read("t.md", text) == [first, Table.of([["c"], ["007"]], "Second")]


def test_json_lines_of_rows_keep_numbers_as_typed(read):
    expected = [Table.of([["a", "b", "c"], ["1.50", "", ""], ["1e3", "true", "x, 2"]])]
    assert read("t.jsonl", '{"a": 1.50, "b": null}\n\n{"b": true, "a": 1e3, "c": ["x", 2]}') == expected
    assert read("t.jsonl", '["a", "b", "c"]\n[1.50]\n[1e3, true, "x, 2"]') == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.jsonl", '{"a": 1}\n{"a": }', "line 2: Not valid JSON"),
        ("t.jsonl", '{"a": 1}\n[1]', "line 2: Not an object"),
        ("t.jsonl", '{"a": 1, "a": 2}', "line 1: .*same key twice"),
        ("t.jsonl", '[{"a": 1}, {"a": 2}]', "line 1: Not a row"),
        ("t.jsonl", '{"id": "a", "rows": [["x"]]}\n' * 2, "line 2: The id 'a' is also on line 1"),
        ("t.jsonl", '{"rows": [["x"]]}\n{"rows": ["x"]}', "line 2: Not a table"),
        ("t.xml", "<table>\n<tr></table>", "line 2: Not well-formed XML"),
        ("t.md", "\n<table><tr><td>a\n\n<tr><td>b</table>", "line 2: An empty line"),
        ("t.csv", "```csv\na,b\n```", "line 1: .*code fence"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(read, name, text, message):
    with pytest.raises(UserError, match=f"{name}, {message}"):
        read(name, text)


def test_a_workbook_gives_a_table_for_each_visible_sheet(tmp_path):
    book = Workbook()
    for row in [[], ["Results"], [], ["Team", "Score"], [None, "home", "away"], ["Reds", 1, 2.0]]:
        book.active.append([None, *row])
    for area in ["B2:D2", "B4:B5", "C4:D4"]:
        book.active.merge_cells(area)
    book.create_sheet("Empty")
    book.create_sheet("Hidden").append(["x"])
    book["Hidden"].sheet_state = "hidden"
    typed = book.create_sheet("Typed")
    typed.append([7, 0.125, 1234.5, 0.1 + 0.2, datetime.date(2020, 3, 1), True, "=A1+1", "a_x000D_\nb"])
    typed["A1"].number_format, typed["B1"].number_format, typed["C1"].number_format = (
        "000",
        "0.0%",
        "#,##0.00",
    )
    book.save(tmp_path / "t.xlsx")
    shown = ["007", "12.5%", "1,234.50", "0.3", "2020-03-01", "TRUE", "=A1+1", "a\nb"]
    assert read_tables(tmp_path / "t.xlsx") == [MERGED, Table.of([shown])]


@pytest.mark.parametrize(
    ("index", "first_column"),
    [([5, 3], []), (["p", "q"], ["", "p", "q"]), (pd.Index([5, 3], name="id"), ["id", "5", "3"])],
)
def test_typed_values_and_the_index_read_alike_from_a_frame_and_from_parquet(tmp_path, index, first_column):
    values = {"n": [3, None], "x": np.float32([0.1, 2]), "day": pd.to_datetime(["2020-03-01", None])}
    frame = pd.DataFrame(values, index=index)
    frame.to_parquet(tmp_path / "t.parquet")
    rows = [["n", "x", "day"], ["3", "0.1", "2020-03-01"], ["", "2", ""]]
    expected = Table.of(first_column[place : place + 1] + row for place, row in enumerate(rows))
    assert table_from_frame(frame) == expected
    assert read_tables(tmp_path / "t.parquet") == [expected]


def test_a_frame_has_a_header_row_for_each_level():
    columns = pd.MultiIndex.from_arrays(MERGED.rows[:2])
    assert table_from_frame(pd.DataFrame([["Reds", 1, 2]], columns=columns), "Results") == MERGED
    with pytest.raises(UserError, match="no cell"):
        table_from_frame(pd.DataFrame())
