import csv
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import twinbench
from twinbench import Table, UserError
from twinbench.datasets.sources.references import one_table
from twinbench.serving.stacking import buffer


class ByReversedName(twinbench.ColumnMatcher):
    def score(self, left, right):
        return np.array([[first == second[::-1] for second in right.header] for first in left.header], float)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text('city,zip,size\nOslo,0150,7\n"Bern, ""BE""",3001,1\n')
    (tmp_path / "b.csv").write_text("SIZE;ytic;mayor\n2;Graz;Kahr\n")
    (tmp_path / "c.csv").write_text("royam,city\nHidalgo,Paris\n")


def stack(tables, to="all.csv", **options):
    return twinbench.stack(tables, to, matcher=ByReversedName, **options)


def written(name="all.csv"):
    with open(name, newline="", encoding="utf-8") as file:  # noqa: PTH123
        return list(csv.reader(file))


def test_columns_go_by_name_or_matcher_and_the_others_are_kept():
    result = stack(["a.csv", "b.csv", "c.csv"])
    assert written() == [
        ["city", "zip", "size", "mayor", "source"],
        ["Oslo", "0150", "7", "", "a.csv"],
        ['Bern, "BE"', "3001", "1", "", "a.csv"],
        ["Graz", "", "2", "Kahr", "b.csv"],
        ["Paris", "", "", "Hidalgo", "c.csv"],
    ]
    assert (result.rows, result.columns) == (4, written()[0])
    assert list(result.to_frame()["by"][3:]) == ["name", "matcher", "new", "matcher", "name"]


def test_align_matches_renamed_columns(cli, tmp_path, minilm):
    (tmp_path / "p.csv").write_text(
        "customer_name,country,amount\nAna Moss,Norway,12.5\nPer Lind,Sweden,8.25\n"
    )
    (tmp_path / "q.csv").write_text("amt,CustomerName,cntry\n3.75,Eva Berg,Norway\n9.5,Jon Dahl,Denmark\n")
    status, out, _ = cli("stack", "p.csv", "q.csv", "--to", "all.csv")
    assert (status, written()[3]) == (0, ["Eva Berg", "Norway", "3.75", "q.csv"])
    assert "amt -> amount  (matched, " in out


@pytest.mark.parametrize("to", ["all.csv", "all.parquet"])
def test_every_row_of_a_long_table_is_written_in_order(tmp_path, to):
    rows = [["", str(number), "x" * (number % 3), ""] for number in range(2500)]
    rows[2000][3] = "late"
    (tmp_path / "long.csv").write_text("\n".join(map(",".join, [["", "size", "city"], *rows])))
    stack(["a.csv", "long.csv", pd.DataFrame({"size": range(1500)})], to)
    [table] = twinbench.read_tables(to)
    assert table.header == ("city", "zip", "size", "column_3", "source")
    assert table.body[2:2502] == tuple((city, "", size, late, "long.csv") for _, size, city, late in rows)
    assert table.body[2502:] == tuple(("", "", str(number), "", "table 3") for number in range(1500))


def test_parquet_has_a_type_only_where_no_cell_changes():
    header = ["count", "share", "price", "day", "paid", "zip", "version", "late", "long"]
    first = Table.of([header, ["1", "0.5", "12.50", "2020-01-02", "True", "150", "1.1", "1", "1"]])
    second = Table.of([header, ["", "2.0", "3.00", "2020-01-03", "False", "0150", "1.10", "x", "1" * 25]])
    stack([first, second], "all.parquet")
    found = pq.read_table("all.parquet")
    typed = ["int64", "double", "decimal128(38, 2)", "date32[day]", "bool"]
    assert list(map(str, found.schema.types)) == [*typed, *["string"] * 5]
    assert (found["count"].to_pylist(), found["price"][1].as_py()) == ([1, None], Decimal("3.00"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2", "0.5"], "double"),
        (["1", str(2**53 + 1), "0.5"], "string"),
        (["", "1.25", "1.50"], "decimal128(38, 2)"),
        (["1.25", "1.5", "1.50"], "string"),
        (["2020-01-02", "", "2020-01-02 10:30:00"], "timestamp[us]"),
    ],
)
def test_a_type_that_a_later_table_needs_must_fit_the_earlier_ones(cells, expected):
    stack([Table.of([["key", "value"], ["k", cell]]) for cell in cells], "all.parquet")
    assert str(pq.read_schema("all.parquet").field("value").type) == expected


def test_rows_beyond_the_memory_limit_give_the_same_result(monkeypatch):
    tables = [orders(range(1500)), orders(range(1400, 3000)), orders(range(10))]
    expected = stack(tables), written()
    monkeypatch.setattr(buffer, "_MOST_BYTES_IN_MEMORY", 60_000)  # the first table fits
    assert (stack(tables, replace=True), written()) == expected
    assert [each.rows for each in expected[0].overlaps] == [100, 10]


def test_a_repeated_formula_is_counted_in_each_row():
    result = stack([Table.of([["key", "sum"], ["a", "=1+1"], ["b", "=1+1"], ["c", "2"]])])
    assert [row[1] for row in written()] == ["sum", "'=1+1", "'=1+1", "2"]
    assert "(2 in all)" in result.notes[0]


def test_repeated_and_empty_headers_lose_no_column():
    table = Table.of([["a", "A", "", "source"], ["1", "2", "3", "4"]])
    result = stack([table, table])
    assert written() == [
        ["a", "A_2", "column_3", "source", "source_2"],
        ["1", "2", "3", "4", "table 1"],
        ["1", "2", "3", "4", "table 2"],
    ]
    assert result.notes == ["table 2 is a copy of table 1, so its rows are repeated."]


def test_the_printed_mapping_can_be_corrected_and_given_back(cli, tmp_path):
    command = ("stack", "a.csv", "b.csv", "--to", "all.csv", "--matcher", "column-names")
    printed = json.loads(cli(*command, "--dry-run", "--json")[1])
    assert (printed["to"], (tmp_path / "all.csv").exists()) == (None, False)
    for record in printed["mapping"]:
        record["to"] = {"ytic": "city", "zip": "postcode", "mayor": ""}.get(record["column"], record["to"])
    (tmp_path / "mapping.json").write_text(json.dumps(printed))
    assert cli(*command, "--mapping", "mapping.json")[0] == 0
    assert written()[::3] == [["city", "postcode", "size", "source"], ["Graz", "", "2", "b.csv"]]

    assert cli(*command, "--map", "ytic=city", "--map", "SIZE=rank")[0] == 0
    assert written()[::3] == [
        ["city", "zip", "size", "rank", "mayor", "source"],
        ["Graz", "", "", "2", "Kahr", "b.csv"],
    ]


def test_a_renamed_column_of_the_first_table_keeps_its_place():
    later = Table.of([["rank", "city"], ["3", "Lyon"]])
    stack(["a.csv", "b.csv", later], mapping=[{"table": "a.csv", "column": "size", "to": "rank"}])
    assert [written()[row] for row in (0, 1, 3, 4)] == [
        ["city", "zip", "rank", "mayor", "source"],
        ["Oslo", "0150", "7", "", "a.csv"],
        ["Graz", "", "2", "Kahr", "b.csv"],
        ["Lyon", "", "3", "", "table 3"],
    ]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"twon": "city"}, "No column 'twon'"),
        ({"ytic": "city", "mayor": "city"}, "sends 2 columns of b.csv to 'city'"),
        ([{"table": "d.csv", "column": "ytic", "to": "city"}], "'d.csv', which isn't being stacked"),
        ([{"column": "ytic"}], "A mapping is"),
    ],
)
def test_a_wrong_mapping_writes_nothing(tmp_path, mapping, message):
    with pytest.raises(UserError, match=message):
        stack(["a.csv", "b.csv"], mapping=mapping)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv", "c.csv"]


@pytest.mark.parametrize("to", ["b.csv", "./b.csv", "link.csv", "hard.csv", "parts/new.parquet"])
def test_an_input_is_never_overwritten(tmp_path, to):
    (tmp_path / "link.csv").symlink_to("b.csv")
    (tmp_path / "hard.csv").hardlink_to("b.csv")
    (tmp_path / "parts").mkdir()
    with pytest.raises(UserError, match="input"):
        stack(["a.csv", "b.csv#1", "parts"], to, replace=True)
    assert written("b.csv")[0] == ["SIZE;ytic;mayor"]


def test_only_an_earlier_stack_is_replaced_unasked():
    with pytest.raises(UserError, match="--replace"):
        stack(["a.csv", "b.csv"], "c.csv")
    assert stack(["a.csv"], "c.csv", replace=True).rows == 2
    with pytest.raises(UserError, match=r"missing\.csv"):
        stack(["a.csv", "missing.csv"], "c.csv")
    assert len(written("c.csv")) == 3
    assert stack(["a.csv", "b.csv"], "c.csv").rows == len(written("c.csv")) - 1 == 3


def test_what_needs_checking_is_said(tmp_path):
    (tmp_path / "=p.csv").write_text("price;note\n1,5;=A1\n")
    notes = stack(["=p.csv", Table.of([["price"], ["2.5"]])], verbatim=True).notes
    assert "comma from ./=p.csv, and with a point from table 2. They are written as they are" in notes[0]
    assert written()[1] == ["1,5", "=A1", "./=p.csv"]
    assert stack(["=p.csv", "a.csv"], "2.csv").notes[0].startswith("a.csv has no column in common")
    assert "may lack a header" in stack(["=p.csv", Table.of([["7", "x"], ["8", "y"]])], "3.csv").notes[1]


def test_a_column_gets_one_notation_where_its_tables_contradict_each_other(tmp_path):
    (tmp_path / "de.csv").write_text(
        "kg;price;day;own\n17,897;1.234,50 €;13/01/2024;1,5\n1.000,25;-0,10 €;01/02/2024 09:30;2,5\n;ask;;\n"
        + "2;3 €;14/01/2024;3\n" * 3
    )
    (tmp_path / "us.csv").write_text('kg,price,day\n"17,897",2.50 €,01/13/2024\n0.5,3 €,01/02/2024\n')
    notes = stack(["de.csv", "us.csv"]).notes
    assert [row[:4] for row in written()[1:4] + written()[-2:]] == [
        ["17.897", "1234.50 €", "2024-01-13", "1.5"],
        ["1000.25", "-0.10 €", "2024-02-01 09:30", "2.5"],
        ["", "ask", "", ""],
        ["17897", "2.50 €", "2024-01-13", ""],
        ["0.5", "3 €", "2024-01-02", ""],
    ]
    assert [note.split()[0] for note in notes] == ["'kg'", "'day'"]
    assert "'kg', 'price', 'own' now have a point" in notes[0]
    stack(["de.csv", "us.csv"], "all.parquet")
    assert pq.read_table("all.parquet")["kg"].to_pylist() == [17.897, 1000.25, None, 2, 2, 2, 17897, 0.5]


def test_a_spreadsheet_runs_no_cell_of_a_csv_file():
    formulas = ["=A1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", '+HYPERLINK("x")']
    texts = ["-1.5", "-", "=", "+1 (555) 123-4567", "@ann", "a=SUM(1)", "- tea (green)"]
    table = Table.of([["=B2"], *([cell] for cell in formulas + texts)])
    assert "(5 in all)" in stack([table]).notes[0]
    assert [row[0] for row in written()] == [*(f"'{cell}" for cell in ["=B2", *formulas]), *texts]
    stack([table], "all.parquet")
    assert pq.read_table("all.parquet")["=B2"].to_pylist() == formulas + texts


@pytest.mark.parametrize("to", ["all.csv", "all.parquet"])
@pytest.mark.parametrize("other", ["b.csv", Table.of([["city"], ["Graz"]])])
def test_a_stack_with_rows_of_other_tables_is_not_replaced_unasked(to, other):
    stack(["a.csv"], to)
    stack(["a.csv", other], to)
    with pytest.raises(UserError, match="--replace"):
        stack(["a.csv", Table.of([["city"], ["Lyon"]])], to)
    assert twinbench.read_tables(to)[0].body[-1][0] == "Graz"


def test_a_sample_is_not_stacked_as_if_it_were_whole():
    with pytest.raises(UserError, match="only a sample"):
        stack(twinbench.read_tables("a.csv", max_rows=1))


def long_table(header, usual, rare):
    """3,000 rows with an id, and the rare cell in one row that the table's sample lacks."""
    for number in range(3000):
        rows = [[f"{header}{rare}{at}", rare if at == number else usual] for at in range(3000)]
        table = Table.of([["id", header], *rows])
        if all(row[1] == usual for row in one_table(table, max_rows=1000).body):
            return table
    raise AssertionError


@pytest.mark.parametrize(
    ("usual", "rare", "other", "expected"),
    [
        ("01/02/2024", "13/02/2024", "02/13/2024", {"2024-02-01", "2024-02-13"}),
        ("1,234", "1,5", "2.5", {"1.234", "1.5", "2.5"}),
        ("1.234", "1.234,5", "2.5", {"1234", "1234.5", "2.5"}),
        ("7", "1,5", "2.5", {"7", "1.5", "2.5"}),
        ("7", "2.5", "1,5", {"7", "1.5", "2.5"}),
    ],
)
def test_one_telling_row_outside_the_sample_settles_the_notation(usual, rare, other, expected):
    tables = [long_table("value", usual, rare), Table.of([["id", "value"], ["x", other]])]
    notes = stack(tables).notes
    assert {row[1] for row in written()[1:]} == expected
    assert stack(tables, dry_run=True).notes == notes != []


def test_what_a_table_with_both_notations_leaves_open_stays_as_it_is():
    rows = [["kg", "day"], ["1,5", "13/01/2024"], ["2.5", "01/14/2024"], ["1,234", "01/02/2024"]]
    notes = stack([Table.of(rows)]).notes
    assert [row[:2] for row in written()[1:]] == [["1.5", "2024-01-13"], ["2.5", "2024-01-14"], rows[3]]
    assert sum("stay" in note for note in notes) == 2


def test_thousands_with_a_point_do_not_become_a_fraction_in_parquet():
    stack([Table.of([["price", "people"], ["1,5", "1.234"], ["2,5", "12.345"]])], "all.parquet")
    assert pq.read_table("all.parquet")["people"].to_pylist() == ["1.234", "12.345"]


def orders(numbers, spell=str, header=("order", "buyer", "amount")):
    return Table.of([header, *([f"A-{n}", f"buyer {n % 97}", spell(n * 37 + 1000)] for n in numbers)])


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (orders(range(3000, 6000)), []),
        (orders(range(2999, 6000)), [(1, 3001)]),
        (orders(range(2900, 3100), "{:,}.00".format), [(100, 200)]),
        (orders(range(40), header=("redro", "reyub", "tnuoma")), [(40, 40)]),
        (orders(range(40), lambda _: "checked", ("order", "buyer", "state")), [(40, 40)]),
    ],
    ids=["none", "one row", "reformatted", "renamed subset", "subset with a column of its own"],
)
def test_rows_that_two_tables_share_are_counted_and_told(later, expected):
    result = stack([orders(range(3000)), orders(range(9000, 9010)), later])
    assert [(each.table, each.earlier) for each in result.overlaps] == [("table 3", "table 1")] * len(
        expected
    )
    assert [(each.rows, each.table_rows) for each in result.overlaps] == expected
    assert result.notes == [each.summary() for each in result.overlaps]


def test_rows_that_are_equal_by_chance_are_no_overlap():
    answers = np.random.default_rng(0).choice(["yes", "no"], (400, 3)).tolist()
    assert (
        stack([Table.of([["a", "b", "c"], *half]) for half in (answers[:200], answers[200:])]).overlaps == []
    )


def test_the_first_row_of_a_table_without_a_header_is_kept(tmp_path):
    (tmp_path / "bare.csv").write_text("Graz,8010,2\nLinz,4020,5\n")
    result = stack(["a.csv", "bare.csv"])
    assert written()[3:] == [["Graz", "8010", "2", "bare.csv"], ["Linz", "4020", "5", "bare.csv"]]
    assert (result.rows, "no header" in result.notes[0]) == (4, True)
    years = Table.of([["town", "2019", "2020"], ["Graz", "3", "4"]])
    assert stack(["a.csv", years], "years.csv").rows == 3


@pytest.mark.parametrize("saved_as", ["records", "mapping.json", "mapping.csv"])
def test_a_mapping_that_is_given_back_keeps_the_first_row_of_a_table_without_a_header(tmp_path, saved_as):
    (tmp_path / "bare.csv").write_text("Graz,8010,2\nLinz,4020,5\n")
    planned = stack(["a.csv", "bare.csv"], dry_run=True)
    records = planned.records()
    records[-1]["to"] = "rank"
    (tmp_path / "mapping.json").write_text(json.dumps(records))
    pd.DataFrame(records).to_csv("mapping.csv", index=False)
    result = stack(["a.csv", "bare.csv"], mapping=records if saved_as == "records" else saved_as)
    assert [row[:4] for row in written()[3:]] == [["Graz", "8010", "", "2"], ["Linz", "4020", "", "5"]]
    assert result.notes == planned.notes


def test_a_correction_that_takes_a_row_for_a_header_gets_a_note(tmp_path):
    (tmp_path / "bare.csv").write_text("Graz,8010,2\nLinz,4020,5\n")
    result = stack(["a.csv", "bare.csv"], mapping={"8010": "zip"})
    assert (result.rows, "bare.csv may lack a header" in result.notes[0]) == (3, True)
