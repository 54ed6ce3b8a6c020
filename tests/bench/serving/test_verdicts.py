"""Verdicts on synthetic files, saved as various programs save them, through the command line."""

import json
import shutil
from pathlib import Path

import pytest

import twinbench
from support.lakes_on_disk import synthetic_table, write_csv
from twinbench import Table

pytestmark = pytest.mark.usefixtures("minilm")

FILES = Path(__file__).parent / "saved_tables"
BY_POSITION = """
import numpy as np
import twinbench

class Reversed(twinbench.ColumnMatcher):
    def score(self, left, right):
        print("scoring")
        return np.eye(len(left.header), len(right.header))[:, ::-1] * 0.75

class Nothing(twinbench.ColumnMatcher):
    def score(self, left, right):
        return np.zeros((len(left.header), len(right.header)))
"""


@pytest.fixture
def answer(cli):
    def call(*arguments):
        status, output, errors = cli(*arguments, "--json")
        assert status == 0, errors
        return json.loads(output)

    return call


def indexed(lake, index):
    twinbench.update_index(lake, index, method="headers")
    return index


def counts(differences):
    return {each["kind"]: each["count"] for each in differences}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("decimal-comma-a.csv", "decimal-comma-b.csv"),
        ("timestamp-offset-a.csv", "timestamp-offset-b.csv"),
        ("timestamp-offset-spelling-a.csv", "timestamp-offset-spelling-b.csv"),
        ("boolean-spellings-a.csv", "boolean-spellings-b.csv"),
        ("xlsx-format-hides-value.xlsx", "xlsx-format-hides-value.csv"),
    ],
)
def test_values_are_compared_by_their_columns_kind(answer, first, second):
    found = answer("compare", FILES / first, FILES / second)
    assert (found["relation"], len(found["columns"])) == ("duplicate", 4)
    assert (found["shared_rows"], found["changed_rows"]) == (8, 0)
    assert set(counts(found["differences"])) == (set() if found["exact"] else {"formatting"})
    assert first.endswith(".xlsx") or not found["exact"]


def test_a_decimal_comma_is_no_separator_of_thousands(answer):
    found = answer("compare", *(FILES / f"decimal-comma-thousandfold-{side}.csv" for side in "ab"))
    assert (found["relation"], found["shared_rows"]) == ("unionable", 0)


def test_nested_fields_are_columns(answer):
    found = answer("compare", FILES / "json-nested-records.json", FILES / "json-nested-records.csv")
    assert (found["relation"], len(found["columns"]), found["shared_rows"]) == ("contains", 3, 8)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("synonyms", {"dob": "Birth date", "surname": "Last name", "zip": "Postal code", "sex": "Gender"}),
        (
            "yes-no-columns",
            {
                "patient": "patient",
                "is_smoker": "smoker",
                "is_pregnant": "pregnant",
                "is_diabetic": "diabetic",
            },
        ),
    ],
)
def test_matches_come_from_align(answer, name, expected):
    found = answer("compare", FILES / f"{name}-a.csv", FILES / f"{name}-b.csv")
    assert (found["relation"], {each["left"]: each["right"] for each in found["columns"]}) == (
        "unionable",
        expected,
    )


@pytest.mark.parametrize(("ending", "cells", "rows"), [("", 4, 2), ("-rows", 2, 2), ("-zero", 1, 1)])
def test_long_tables_that_differ_in_a_few_cells_are_not_exact(answer, tmp_path, ending, cells, rows):
    lake = FILES / f"groups-exact-but-different{ending}"
    index = indexed(lake, tmp_path)
    (group,) = answer("groups", "--index", index)
    member = group["members"][1]
    assert (group["relation"], group["exact"], member["relation"]) == ("duplicate", False, "different")
    assert (member["different_rows"], counts(member["differences"])) == (rows, {"cells": cells})
    compared = answer("compare", lake / "before.csv", lake / "after.csv")
    (hit,) = answer("search", lake / "before.csv", "--index", index, "--explain")
    for found in (compared, hit):
        assert (found["relation"], found["exact"], found["estimated"]) == ("duplicate", False, False)
        assert (found["left_rows"] - found["shared_rows"], counts(found["differences"])) == (
            rows,
            {"cells": cells},
        )


def test_each_table_of_a_lake_is_told_what_it_is(answer, cli, tmp_path):
    index = indexed(FILES / "groups-to-act-on", tmp_path)
    groups = answer("groups", "--index", index)
    assert not any(group["relation"] == "unionable" or group["exact"] for group in groups)
    assert {
        member["table"]: (member["relation"], member["to"], counts(member["differences"]))
        for group in groups
        for member in group["members"][1:]
    } == {
        "orders (copy).csv": ("identical", "orders.csv", {}),
        "backup/orders.csv": ("identical", "orders.csv", {}),
        "orders_corrected.csv": ("different", "orders.csv", {"cells": 3}),
        "orders_export.csv": ("equivalent", "orders.csv", {"headers": 6, "order": 2}),
        "orders_part1.csv": ("contained", "orders.csv", {"right_rows": 100}),
        "orders_part2.csv": ("contained", "orders.csv", {"right_rows": 100}),
        "zips_from_excel.csv": ("equivalent", "zips_original.csv", {"formatting": 60}),
        "ledger_b.csv": ("equivalent", "ledger_a.csv", {"headers": 2}),
        "products_v2.csv": ("different", "products.csv", {"left_rows": 2, "right_rows": 2}),
        "staff_last_month.csv": ("contained", "staff.csv", {"right_rows": 5}),
        "staff_names.csv": ("contained", "staff.csv", {"right_columns": 2}),
    }
    amount = groups[0]["columns"][4]
    assert (amount["name"], amount["headers"]["orders_export.csv"], len(amount["headers"])) == (
        "amount",
        "Total",
        5,
    )
    printed = cli("groups", "--index", index)[1]
    assert "  backup/orders.csv: identical to orders.csv\n" in printed
    assert "    - 'zip' differs in leading zeros, in 60 cells ('2933' against '02933')\n" in printed


@pytest.fixture
def changed_lake(tmp_path):
    """Five copies were indexed. Since then one was deleted, one edited, and one saved again as it was."""
    orders = synthetic_table("orders")
    for name in "abcde":
        write_csv(tmp_path / "lake" / f"{name}.csv", orders)
    indexed(tmp_path / "lake", tmp_path / "index")
    (tmp_path / "lake" / "a.csv").unlink()
    write_csv(tmp_path / "lake" / "b.csv", Table.of(orders.rows[:-1]))
    write_csv(tmp_path / "lake" / "c.csv", orders)
    return tmp_path / "lake", tmp_path / "index"


def test_groups_leave_out_and_name_what_has_changed(cli, changed_lake):
    _, index = changed_lake
    _, output, errors = cli("groups", "--index", index, "--json")
    assert [(each["tables"], each["exact"], each["checked"]) for each in json.loads(output)] == [
        (["c.csv", "d.csv", "e.csv"], True, True)
    ]
    assert "a.csv (deleted)\n  b.csv (edited)" in errors
    assert twinbench.groups(index).left_out == {"a.csv": "deleted", "b.csv": "edited"}


def test_a_hit_that_has_changed_is_not_exact(answer, changed_lake):
    lake, index = changed_lake
    hits = answer("search", lake / "e.csv", "--index", index, "--explain")
    assert [(hit["table"], hit["source"], hit["relation"], hit["exact"]) for hit in hits] == [
        ("a.csv", "deleted", "duplicate", False),
        ("b.csv", "edited", "contains", False),
        ("c.csv", "unchanged", "duplicate", True),
        ("d.csv", "unchanged", "duplicate", True),
    ]


def test_an_index_whose_source_is_gone_opens_and_says_so(cli, tmp_path, changed_lake):
    lake, index = changed_lake
    shutil.rmtree(lake)
    status, output, errors = cli("groups", "--index", index, "--json", "--page", tmp_path / "groups.html")
    assert (status, [(len(each["tables"]), each["checked"]) for each in json.loads(output)]) == (
        0,
        [(5, False)],
    )
    assert "couldn't be checked" in errors
    assert "couldn't be checked" in (tmp_path / "groups.html").read_text()


def test_a_matcher_of_ones_own(answer, cli, tmp_path):
    (tmp_path / "mine.py").write_text(BY_POSITION)
    files = [write_csv(tmp_path / "lake" / f"{n}.csv", synthetic_table("birds", n, n + 20)) for n in (0, 20)]
    index = indexed(tmp_path / "lake", tmp_path / "index")
    reversed_order = ("--matcher", f"{tmp_path / 'mine.py'}:Reversed")
    (hit,) = answer("search", files[0], "--index", index, "--explain", *reversed_order)
    for found in (answer("compare", *files, *reversed_order), hit):
        matches = [
            (each["left_position"], each["right_position"], each["score"]) for each in found["columns"]
        ]
        assert matches == [(n, 4 - n, 0.75) for n in range(5)]
    assert len(answer("groups", "--index", index)) == 1
    assert answer("groups", "--index", index, "--matcher", f"{tmp_path / 'mine.py'}:Nothing") == []
    status, _, errors = cli("compare", *files, "--matcher", "tfidf")
    assert (status, "matches no columns" in errors) == (2, True)
