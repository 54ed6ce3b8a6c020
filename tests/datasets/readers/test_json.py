import json

import pandas as pd
import pytest

from twinbench.core.errors import UserError
from twinbench.datasets.readers.files import NoTableError, read_content
from twinbench.datasets.readers.frame import table_from_frame
from twinbench.datasets.readers.records import read_records
from twinbench.datasets.sources.references import one_table

NAMES, ROWS = ["boat", "port", "tons"], [["B1", "Ely", 3], ["B2", "Hull", 6], ["B3", "York", 2]]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
DESCRIBED = [{"name": name, "type": "text"} for name in NAMES]
TEXT = (("boat", "port", "tons"), ("B1", "Ely", "3"), ("B2", "Hull", "6"), ("B3", "York", "2"))


def rows_of(document, name="t.json"):
    [table] = read_content(name, json.dumps(document).encode())
    return table.rows


@pytest.mark.parametrize(
    "document",
    [
        {"columns": DESCRIBED, "rows": ROWS},
        {"columns": DESCRIBED, "data": ROWS},
        {"headers": NAMES, "rows": ROWS},
        {"result": {"columns": NAMES, "data": ROWS}},
        {"dataset": {"id": 7, "column_names": NAMES, "data": ROWS}},
        {"meta": DESCRIBED, "data": ROWS, "rows": 3},
        {"meta": {"view": {"columns": DESCRIBED, "tags": ["a"]}}, "data": ROWS},
        {"schema": {"fields": DESCRIBED}, "data": ROWS},
        {"count": 3, "titles": NAMES, "body": ROWS},
        {"result": {"fields": DESCRIBED * 9, "records": RECORDS}},
        {"links": [{"rel": "self"}] * 5, "data": {"items": RECORDS}},
        {"owners": [{"name": "Port trust"}], "boats": RECORDS},
        {"errors": [], "fleet": {"boats": RECORDS}},
        {"units": {"tons": "t"}, "fleet": dict(zip(NAMES, zip(*ROWS, strict=True), strict=True))},
        {"rows": RECORDS},
        {"tags": ["new", "red", "big"], "data": [NAMES, *ROWS]},
        [{"page": 1, "pages": 1}, RECORDS],
        [{"count": 3, "items": RECORDS}],
        [{"type": "header", "version": "5"}, {"type": "table", "name": "boats", "data": RECORDS}],
        {"results": [{"statement": 0, "series": [{"columns": NAMES, "values": ROWS}]}]},
        {"schema": {"fields": DESCRIBED}, "rows": [{"f": [{"v": cell} for cell in row]} for row in ROWS]},
        {"resultSetMetaData": {"rowType": DESCRIBED}, "data": ROWS},
        {"manifest": {"schema": {"columns": DESCRIBED}}, "result": {"data_array": ROWS}},
        {"status": "ok", **dict(zip(NAMES, zip(*ROWS, strict=True), strict=True))},
        [RECORDS[0], None, *RECORDS[1:]],
    ],
)
def test_the_table_is_found_with_its_names(document):
    assert rows_of(document) == TEXT


def test_a_line_of_a_collection_may_describe_its_columns():
    assert rows_of({"headers": DESCRIBED, "rows": ROWS}, "t.jsonl") == TEXT


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
@pytest.mark.parametrize("index", [["B1", "B2", "B3"], ["Ana", "Ben", "Cy"], [0, 1, 2]])
def test_what_pandas_writes_reads_as_its_data_frame(orient, index):
    frame = pd.DataFrame({"port": ["Ely", "Hull", None], "tons": [3, 6, 2]}, index=index)
    assert rows_of(json.loads(frame.to_json(orient=orient))) == table_from_frame(frame).rows


def test_a_column_may_bear_a_name_that_is_also_a_wrappers():
    document = {"names": ["p", "q"], "data": ["x", "y"], "value": [1, 2]}
    assert rows_of(document) == (("names", "data", "value"), ("p", "x", "1"), ("q", "y", "2"))


def test_records_that_hold_lists_stay_the_rows():
    orders = [{"order": number, "items": RECORDS} for number in (1, 2)]
    assert rows_of(orders)[0] == ("order", "items")
    assert rows_of([{"order": 1, "boats": RECORDS}])[0] == ("order", "boats")
    assert rows_of([{"hall": "East", "rows": ["A", "B"]}]) == (("hall", "rows"), ("East", "A, B"))


def test_keyed_records_may_stand_beside_a_count():
    keyed = {f"B{number}": {"port": "Ely", "tons": number} for number in range(4)}
    assert rows_of({"count": 4} | keyed) == rows_of(keyed)


def test_records_that_jq_prints_one_after_another():
    printed = "\n".join(json.dumps(record, indent=2) for record in RECORDS)
    assert read_content("t.json", printed.encode())[0].rows == TEXT


def test_years_that_key_the_rows_are_kept():
    document = {"rain": {"2020": 1, "2021": 2}, "sun": {"2020": 3, "2021": 4}}
    assert rows_of(document) == (("", "rain", "sun"), ("2020", "1", "3"), ("2021", "2", "4"))


def test_nested_fields_are_columns_whichever_record_has_them_first():
    records = [
        {"id": 1, "at": None},
        {"id": 2, "at": {"town": "Ely", "map": {"x": [1, 2]}}},
        {"at": {}, "id": 3},
    ]
    assert rows_of(records) == (
        ("id", "at.town", "at.map.x"),
        ("1", "", ""),
        ("2", "Ely", "1, 2"),
        ("3", "", ""),
    )


def test_an_object_that_is_keyed_by_data_does_not_make_endless_columns():
    rows = rows_of([{"id": number, "votes": {f"user{number}": 1}} for number in range(3000)])
    assert len(rows[0]) == 102
    assert rows[-1][-1] == "user2999: 1"


@pytest.mark.parametrize(
    ("document", "headers"),
    [
        (
            {"boats": RECORDS, "ports": [{"town": "Ely"}, {"town": "Hull"}]},
            {"boats": "tons", "ports": "town"},
        ),
        ({"nodes": [{"n": 1}] * 2, "links": [{"to": 1}] * 5}, {"nodes": "n", "links": "to"}),
        ({"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}}, {"by-row": "y", "by-column": "b"}),
        ({year: {"x": 1, "y": 2, "z": 3} for year in ("2020", "2021")}, {"by-row": "z", "by-column": "2021"}),
        (
            {"sets": [{"headers": NAMES, "rowSet": ROWS}, {"headers": ["n"], "rowSet": [[1], [2]]}]},
            {"sets.1.rowSet": "tons", "sets.2.rowSet": "n"},
        ),
    ],
)
def test_two_likely_readings_are_both_named_and_either_can_be_chosen(tmp_path, document, headers):
    path = tmp_path / "t.json"
    path.write_text(json.dumps(document))
    with pytest.raises(UserError) as refusal:
        one_table(path)
    for part, last_name in headers.items():
        assert f"'#{part}'" in str(refusal.value)
        assert one_table(f"{path}#{part}").header[-1] == last_name


@pytest.mark.parametrize(
    "document",
    [
        {"name": "app", "scripts": {"test": "x"}, "files": ["a", "b"]},
        {"compilerOptions": {"strict": True, "target": "es5"}},
        {"links": [{"rel": "self"}], "data": []},
        ["a", "b"],
    ],
)
def test_settings_and_empty_answers_hold_no_table(document):
    with pytest.raises(UserError, match="No table") as refusal:
        rows_of(document)
    assert NoTableError in (type(refusal.value), type(refusal.value.__cause__))


def test_a_file_of_labels_takes_the_array_that_has_its_columns(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps({"ports": [{"town": "Ely"}] * 4, "boats": RECORDS}))
    assert [row.values["boat"] for row in read_records(tmp_path / "t.json", ["boat"])] == ["B1", "B2", "B3"]
    (tmp_path / "t.json").write_text(json.dumps([{"boat": "B1", "results": [{"place": 1}, {"place": 2}]}]))
    assert [row.values["boat"] for row in read_records(tmp_path / "t.json", ["boat"])] == ["B1"]
