import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.lakes_on_disk import HEADERS, disguised, synthetic_table, write_csv
from twinbench import Table
from twinbench.datasets.readers.files import one_table
from twinbench.serving.relations.cells import cell_hash
from twinbench.serving.relations.columns import matching
from twinbench.serving.relations.explanation import explain
from twinbench.serving.relations.fingerprints import Fingerprints
from twinbench.serving.relations.probing import explain_sources

ORDERS = synthetic_table("orders", 0, 100)


def part(table, rows=slice(None), columns=slice(None)):
    return Table.of(row[columns] for row in (table.header, *table.body[rows]))


def outcome(first, second):
    found = explain(first, second)
    return found.relation, found.shared_rows


@pytest.mark.parametrize(
    "spellings",
    [
        ("1", "1.0", " 1.00", "+1", "01", "1e0"),
        ("1234.5", "1,234.50", "1234,5"),
        ("0.3", "0.30000000000000004", ".3"),
        ("0", "-0.0", "0e5"),
        ("0.12345675", "0.12345674999999999", "0.12345675000000001"),
        ("1234567.5", "1234567.50000000", "1.2345675e6"),
        ("2020-01-02", "2020-01-02 00:00:00", "2020-01-02T00:00:00.000Z"),
        ("2020-01-02 10:30", "2020-01-02T10:30:00"),
        ("New  York ", "new york", "New\u00a0York"),
        ("", "NA", "NaN", "null", " "),
    ],
)
def test_spellings_of_one_value(spellings):
    assert len(set(map(cell_hash, spellings))) == 1


def test_values_that_differ_stay_apart():
    values = [
        "1",
        "-1",
        "10",
        "1.5",
        "",
        "0",
        "1234567890123456789",
        "1234567890123456788",
        "1234567890123.45",
        "1234567890123.46",
        "51.5072178",
        "51.5072179",
        "1.5e-12",
        "1.6e-12",
        "1.2.3",
        "e",
        "²",
    ]
    assert len(set(map(cell_hash, values))) == len(values)


def test_a_disguise_hides_neither_a_duplicate_nor_its_columns():
    copy = disguised(ORDERS)
    found = explain(ORDERS, copy)
    assert (found.relation, found.shared_rows, found.estimated) == ("duplicate", 100, False)
    cells = {column[0]: sorted(column[1:]) for column in (*ORDERS.columns, *copy.columns)}
    assert [each.left for each in found.columns] == list(ORDERS.header)
    assert all(cells[each.left] == cells[each.right] and each.score == 1 for each in found.columns)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "html", "csv"])
def test_nor_does_another_format(tmp_path, suffix):
    original = write_csv(tmp_path / "a.csv", ORDERS)
    frame = pd.read_csv(original, parse_dates=["ordered_on"], dtype={"order_id": float})
    copy = tmp_path / f"b.{suffix}"
    {
        "xlsx": lambda: frame.to_excel(copy, index=False),
        "parquet": lambda: frame.to_parquet(copy),
        "jsonl": lambda: frame.to_json(copy, orient="records", lines=True, date_format="iso"),
        "html": lambda: frame.to_html(copy, index=False),
        "csv": lambda: frame.to_csv(copy),  # with row numbers
    }[suffix]()
    tables = one_table(original), one_table(copy)
    assert outcome(*tables) == ("duplicate", 100)
    assert len(set(Fingerprints.of(tables).content)) == 1


@pytest.mark.parametrize("suffix", ["xlsx", "json"])
def test_nor_do_the_digits_that_a_format_cuts(tmp_path, suffix):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(2, 2, (50, 20))).add_prefix("measure ")
    copy = tmp_path / f"a.{suffix}"
    frame.to_excel(copy, index=False) if suffix == "xlsx" else frame.to_json(copy, orient="records")
    found = explain(one_table(frame), one_table(copy))
    assert found.relation == "duplicate"
    assert found.shared_rows >= 48


def test_parts_of_one_table():
    first, second = part(ORDERS, slice(50)), part(ORDERS, slice(50, None))
    assert outcome(first, second) == outcome(first, disguised(second)) == ("unionable", 0)
    assert outcome(part(ORDERS, slice(60)), second) == ("unionable", 10)
    assert outcome(ORDERS, disguised(first)) == ("contains", 50)
    assert outcome(disguised(part(ORDERS, slice(7), slice(1, 5))), ORDERS) == ("contained", 7)
    assert outcome(ORDERS, part(ORDERS, slice(99))) == ("contains", 99)
    assert outcome(part(ORDERS, columns=slice(5)), part(ORDERS, columns=slice(1, 6))) == ("unionable", 100)


def test_headers_alone_make_no_duplicate():
    bare = Table.of([ORDERS.header])
    assert outcome(bare, bare) == outcome(bare, ORDERS) == ("unionable", 0)
    other = Table.of([HEADERS["birds"], *synthetic_table("servers").body])
    assert outcome(synthetic_table("birds"), other) in {("unionable", 0), ("related", 0)}


def test_related_and_unrelated():
    cities = Table.of(
        [("city", "people", "founded"), ("Lyon", "520000", "43 BC"), ("Graz", "290000", "1128 AD")]
    )
    found = explain(ORDERS, cities)
    assert (found.relation, [(each.left, each.right) for each in found.columns]) == (
        "related",
        [("city", "city")],
    )
    found = explain(ORDERS, synthetic_table("birds"))
    assert (found.relation, found.columns, found.shared_rows) == ("unrelated", [], 0)


def test_shared_ids_relate_tables_and_shared_ranks_do_not():
    def relation(numbers):
        people = Table.of([("id", "town"), *((str(number), "Oslo") for number in numbers)])
        sales = Table.of([("paid", "buyer"), *(("$1.50", str(number)) for number in numbers[:30] * 2)])
        found = explain(people, sales)
        return found.relation, [(each.left, each.right) for each in found.columns]

    assert relation(random.Random(0).sample(range(10_000, 99_999), 40)) == ("related", [("id", "buyer")])
    assert relation(list(range(1, 41))) == ("unrelated", [])


def test_edited_cells_make_a_near_duplicate_and_a_changed_column_does_not():
    rows = [(*row[:4], "0.01", row[5]) for row in ORDERS.body]
    found = explain(ORDERS, disguised(Table.of([ORDERS.header, *rows[:20], *ORDERS.body[20:]])))
    assert (found.relation, found.shared_rows, found.changed_rows) == ("duplicate", 80, 20)
    assert outcome(ORDERS, Table.of([ORDERS.header, *rows])) == ("unionable", 0)


def test_slices_that_differ_in_one_column_of_many_are_no_duplicates():
    table = Table.of(
        [["id", *"abcdefghijklmnopqrst"], *([str(n), *"ABCDEFGHIJKLMNOPQRST"] for n in range(100))]
    )
    assert outcome(part(table, slice(70)), part(table, slice(30, None))) == ("unionable", 40)


@pytest.mark.parametrize("max_rows", [None, 100])
def test_slices_of_a_survey_share_most_rows_by_chance_and_are_no_duplicates(max_rows):
    generator = random.Random(0)
    choices = ("yes", "no"), ("north", "south", "east"), ("pupil", "teacher")
    survey = Table.of([("agrees", "region", "role"), *(map(generator.choice, choices) for _ in range(4000))])
    first, second = part(survey, slice(2000)), part(survey, slice(2000, None))
    sample, other, copy = (one_table(each, max_rows=max_rows) for each in (first, second, disguised(first)))
    assert explain(sample, other).relation == "unionable"
    assert explain(sample, copy).relation == "duplicate"


def test_rows_that_hold_the_same_values_in_other_columns_are_not_shared():
    generator = random.Random(0)
    rows = list({tuple(generator.sample("1111000000000000", 16)): None for _ in range(80)})
    first, second = (Table.of([list("abcdefghijklmnop"), *each]) for each in (rows[:30], rows[30:60]))
    assert explain(first, second).relation == "unionable"
    assert outcome(first, disguised(first)) == ("duplicate", 30)
    same, copy, other = Fingerprints.of([first, disguised(first), second]).content
    assert same == copy != other


def test_a_copy_without_its_header():
    assert outcome(ORDERS, Table.of(ORDERS.body)) == ("duplicate", 100)


def test_samples_of_long_tables():
    def sampled(table):
        return one_table(table, max_rows=300)

    long = synthetic_table("birds", 0, 4000)
    copy = explain(sampled(long), sampled(disguised(long)))
    assert (copy.relation, copy.shared_rows, copy.estimated) == ("duplicate", 4000, False)
    first, second = sampled(part(long, slice(2000))), sampled(part(long, slice(2000, None)))
    assert outcome(first, second) == ("unionable", 0)
    assert outcome(sampled(long), first) == ("contains", pytest.approx(2000, rel=0.15))
    assert outcome(part(long, slice(250)), sampled(long)) == ("contained", pytest.approx(250, rel=0.15))
    found = explain(sampled(part(long, slice(3000))), sampled(part(long, slice(1000, None))))
    assert (found.relation, found.estimated) == ("unionable", True)
    assert found.shared_rows == pytest.approx(2000, rel=0.15)
    edited = Table.of([*long.rows[:-1], ("x",) * 5])
    assert len(set(Fingerprints.of([sampled(long), sampled(edited)]).content)) == 2


def test_a_long_copy_in_which_some_rows_are_spelt_otherwise():
    original, copy = (
        Table.of([("well", "zone"), *((f"w{n}", "7" if n % 3 else f"{zeros}{n}") for n in range(3000))])
        for zeros in ("00", "")
    )
    found = outcome(*(one_table(each, max_rows=1000) for each in (original, copy)))
    assert found == ("duplicate", pytest.approx(3000, rel=0.05))


def test_a_short_extract_is_looked_up_in_a_long_file(tmp_path):
    long = synthetic_table("birds", 0, 3000)
    file, sample = write_csv(tmp_path / "long.csv", long), one_table(long, max_rows=50)
    extract, overlapping = disguised(part(long, slice(20))), synthetic_table("birds", 2990, 3010)
    for short, expected in ((extract, ("contains", 20, False)), (overlapping, ("unionable", 10, False))):
        found = explain_sources((file, short), (sample, short), None)
        assert (found.relation, found.shared_rows, found.estimated) == expected
    assert explain_sources((extract, file), (extract, sample), None).relation == "contained"
    later = synthetic_table("birds", 3000, 3020)
    assert explain_sources((later, file), (later, sample), None).shared_rows == 0


@pytest.mark.parametrize(
    ("rows", "tagged_rows", "expected"),
    [
        (slice(None), slice(None), ("contained", 3000)),
        (slice(20), slice(None), ("contained", 20)),
        (slice(None), slice(1000), ("unionable", 1000)),
        (slice(1500), slice(1500, None), ("unionable", 0)),
    ],
)
def test_rows_are_looked_up_beside_an_added_constant_column(tmp_path, rows, tagged_rows, expected):
    whole = synthetic_table("birds", 0, 3000)
    tagged = Table.of([("source", *whole.header), *(("crm", *row) for row in whole.body[tagged_rows])])
    files = write_csv(tmp_path / "a.csv", part(whole, rows)), write_csv(tmp_path / "b.csv", tagged)
    samples = tuple(one_table(file, max_rows=200) for file in files)
    found = explain_sources(files, samples, None)
    assert (found.relation, found.shared_rows) == expected
    assert explain_sources(files[::-1], samples[::-1], None).shared_rows == found.shared_rows


CELLS = st.one_of(st.text(max_size=4), st.sampled_from(["", "1", "2", "1.0", "1e999", "a", "NA"]))
TABLES = st.integers(1, 5).flatmap(
    lambda width: st.lists(st.tuples(*[CELLS] * width), min_size=1, max_size=7).map(Table.of)
)


@given(TABLES, TABLES)
def test_any_tables(first, second):
    found = explain(first, second)
    assert found.shared_rows + found.changed_rows <= min(found.left_rows, found.right_rows)
    assert all(0 <= each.score <= 1 for each in found.columns)
    copy = explain(first, disguised(first))
    assert (copy.relation == "duplicate") == (copy.left_rows > 0)
    together, alone = Fingerprints.of([second, first]), Fingerprints.of([first])
    assert together.content[1] == alone.content[0]
    assert (together.columns[together.widths[0] :] == alone.columns).all()


@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 6))
def test_matching_takes_the_best_pair_first(seed, m, n):
    scores = np.random.default_rng(seed).random((3, m, n))
    for each, partners in zip(scores, matching(scores)[0], strict=True):
        expected = {}
        for i, j in sorted(np.ndindex(m, n), key=lambda pair: -each[pair]):
            if each[i, j] >= 0.2 and i not in expected and j not in expected.values():
                expected[i] = j
        assert partners.tolist() == [expected.get(i, -1) for i in range(m)]
