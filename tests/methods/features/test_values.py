from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinbench.methods.features.values import read_column, read_columns, values_in


def values(*cells):
    return list(read_column(cells).values)


@pytest.mark.parametrize(
    "spellings",
    [
        ("1", "1.0", " 1.00", "+1", "01", "1e0", "100%"),
        ("1234.5", "1,234.50", "1234,5", "1.234,5", "1 234,50", "1'234.5", "$1,234.50"),
        ("-12", "(12.00)", "−12", "-$12", "$-12"),
        ("0.3", "0.30000000000000004", ".3", "30 %"),
        ("0", "-0.0", "0e5"),
        ("0.12345675", "0.12345674999999999", "0.12345675000000001"),
        ("1234567.5", "1234567.50000000", "1.2345675e6", "12,34,567.5"),
        ("2020-01-02", "2020-01-02 00:00:00", "2020-01-02T00:00:00.000Z", "2 Jan 2020", "January 2, 2020"),
        ("2020-01-22", "22/01/2020", "1/22/20", "22.1.2020", "22-JAN-20", "2020/01/22"),
        ("2020-01-02 22:30", "2020-01-02T22:30:00", "2020-01-03 04:00:00+0530", "2020-01-02 10:30 PM UTC"),
        ("New  York ", "new york", "New\u00a0York"),
        ("", "NA", "NaN", "null", " ", "\\N"),
    ],
)
def test_spellings_of_one_value(spellings):
    assert len(set(values(*spellings))) == 1


def test_values_that_differ_stay_apart():
    numbers = ["1", "-1", "10", "1.5", "0", "1.5e-12", "1.6e-12", "51.5072178", "51.5072179", "$1", "€1"]
    long_numbers = ["1234567890123456789", "1234567890123456788", "1234567890123.45", "1234567890123.46"]
    others = ["", "1.2.3", "e", "²", "10.0.0.1", "10.0.0.10", "1e999", "2e999", "31/31/2020", "yes"]
    cells = [*numbers, *long_numbers, *others]
    assert len(set(values(*cells))) == len(cells)


@pytest.mark.parametrize(
    ("columns", "delimiter", "expected"),
    [
        ([["17,897"]], ",", "17897"),
        ([["17,897"]], ";", "17.897"),
        ([["17.897"]], ";", "17.897"),
        ([["17.897"], ["01/02/2020 10:30:00.250"]], ";", "17.897"),
        ([["17,897", "0,5"]], "", "17.897"),
        ([["17,897"], ["0,5"]], "\t", "17.897"),
        ([["17.897"], ["0,5"]], ";", "17897"),
        ([["17,897"], ["0.5"]], ";", "17897"),
        ([["17,897", "1,000,000"], ["0,5"]], ";", "17897"),
        ([["01/02/2020"]], "", "01/02/2020"),
        ([["01/02/2020", "13/02/2020"]], "", "2020-02-01"),
        ([["01/02/2020"], ["02/13/2020"]], "", "2020-01-02"),
    ],
)
def test_the_column_and_then_the_table_settle_what_a_cell_leaves_open(columns, delimiter, expected):
    assert read_columns(columns, delimiter)[0].values[0] == expected


def test_only_a_column_of_flags_has_flags():
    assert values("True", "False", "") == values("t", "f", "NULL") == values("1", "0", "") == ["1", "0", ""]
    assert values("F", "M") == ["f", "m"]


def test_kinds():
    columns = [[], ["NA"], ["Y", "N"], ["1", "2", "3", "4", "?"], ["07/08/1985"], ["1", "a"]]
    assert [each.kind for each in read_columns(columns)] == [
        "empty",
        "empty",
        "flag",
        "number",
        "date",
        "text",
    ]


@given(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), st.integers(-12 * 60, 14 * 60))
@settings(max_examples=50, derandomize=True)
def test_an_instant_is_the_same_at_any_offset(moment, minutes):
    moment = moment.replace(tzinfo=UTC)
    shifted = moment.astimezone(timezone(timedelta(minutes=minutes)))
    assert values(str(moment)) == values(shifted.isoformat()) != values(str(moment + timedelta(seconds=1)))


@given(st.lists(st.text("0129.,-/:e %$(t)²", max_size=10), max_size=5))
@settings(derandomize=True)
def test_more_cells_are_read_as_the_column_was(cells):
    column = read_column(cells)
    assert values_in(cells, column.notation) == list(column.values)


def test_a_thousand_is_no_flag_where_commas_mark_decimals():
    _, amounts = read_columns([["1,5", "2,25"], ["1.000", "0"]])
    assert (amounts.kind, list(amounts.values)) == ("number", ["1000", "0"])
