import html
import json
import random
import re
import shlex
from itertools import combinations

import pytest

import twinbench
from support.lakes_on_disk import HEADERS, disguised, synthetic_table, write_csv
from twinbench import Table, UserError
from twinbench.datasets.patterns.wikisql import training_tables
from twinbench.serving.index.grouping import groups
from twinbench.serving.index.pool import WorkerPool
from twinbench.serving.relations.lake.grouping import find_groups
from twinbench.serving.relations.lake.tables import Lake, StoredTable
from twinbench.serving.relations.matcher import Matcher

pytestmark = pytest.mark.usefixtures("minilm")

ORDERS = synthetic_table("orders")


def indexed(tmp_path, tables):
    for name, table in tables.items():
        write_csv(tmp_path / "lake" / f"{name}.csv", table)
    twinbench.update_index(tmp_path / "lake", tmp_path / "index", method="headers")
    return tmp_path / "index"


def groups_of(tables):
    """Without an index. A table's name is its position."""
    with WorkerPool(1) as pool:
        lake = Lake(
            names=[[str(number)] for number in range(len(tables))],
            stored=lambda number, _: StoredTable(tables[number].pack(), Table.unpack),
            run_on_workers=pool.results,
            has_sources=False,
            name_order=str,
            other_content=lambda name: None,
        )
        return find_groups(lake, Matcher.named(None))


def grouped(tables, relation):
    """The pairs of positions that are in one group."""
    found = (sorted(map(int, group.tables)) for group in groups_of(tables) if group.relation == relation)
    return {pair for members in found for pair in combinations(members, 2)}


def pairs(labels):
    return {
        (first, second)
        for first, second in combinations(range(len(labels)), 2)
        if labels[first] == labels[second]
    }


def listed(found):
    return [(group.relation, [name.removesuffix(".csv") for name in group.tables]) for group in found]


@pytest.fixture
def index(tmp_path):
    birds = synthetic_table("birds")
    tables = {
        "orders": ORDERS,
        "orders-copy": ORDERS,
        "orders-disguised": disguised(ORDERS),
        "orders-early": synthetic_table("orders", 0, 10),
        "orders-later; rm $(x) 'y'": synthetic_table("orders", 40, 60),
        "birds": birds,
        "birds-edited": Table.of([*birds.rows[:-2], ("<script>", *birds.rows[-2][1:])]),
        "servers": synthetic_table("servers"),
        "form": Table.of([["<i>surname", "signature"]]),
        "form-again": Table.of([["<i>surname", "signature"]]),
    }
    return indexed(tmp_path, tables)


def test_groups_of_a_small_lake(cli, tmp_path, index):
    files = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    found = twinbench.TableIndex(index).groups()
    assert listed(found) == [
        ("duplicate", ["orders", "orders-copy", "orders-disguised"]),
        ("duplicate", ["birds", "birds-edited"]),
        ("duplicate", ["form", "form-again"]),
        ("contained", ["orders", "orders-early"]),
        ("unionable", ["orders", "orders-later; rm $(x) 'y'"]),
    ]
    assert [group.exact for group in found] == [False, False, True, False, False]
    assert found.to_frame()["member"].tolist()[:5] == [
        "first",
        "identical",
        "equivalent",
        "first",
        "different",
    ]
    printed = json.loads(cli("groups", "--index", index, "--json", "--jobs", 2)[1])
    assert [group["tables"] for group in printed] == [group.tables for group in found]
    assert files == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


def test_the_page_keeps_text_as_text_and_replaces_only_itself(tmp_path, index):
    for _ in range(2):
        found = groups(index, page=tmp_path / "groups.html")
    page = (tmp_path / "groups.html").read_text()
    assert ("&lt;i&gt;surname" in page, "<mark>renamed" in page) == (True, True)
    assert ("<i>" in page, "<script>" in page) == (False, False)
    (command,) = re.findall("<pre[^>]*>(.*)</pre>", page)
    files = [str(tmp_path / "lake" / name) for name in found[-1].tables]
    assert shlex.split(html.unescape(command)) == ["twinbench", "stack", *files, "--to", "stacked.csv"]
    with pytest.raises(UserError, match="isn't a page of groups"):
        groups(index, page=tmp_path / "lake" / "birds.csv")


def test_a_link_is_never_the_table_to_keep(tmp_path):
    write_csv(tmp_path / "lake" / "archive" / "orders.csv", ORDERS)
    (tmp_path / "lake" / "latest.csv").symlink_to("archive/orders.csv")
    assert listed(groups(indexed(tmp_path, {}))) == [("duplicate", ["archive/orders", "latest"])]


def test_a_lake_without_groups(tmp_path):
    index = indexed(tmp_path, {kind: synthetic_table(kind) for kind in HEADERS})
    assert groups(index, page=tmp_path / "groups.html") == []
    for kind in HEADERS:
        (tmp_path / "lake" / f"{kind}.csv").write_text("a,b\n1,2\n")
    assert groups(index) == []


def test_no_table_is_offered_for_stacking_on_its_subset_however_long(tmp_path):
    long = synthetic_table("birds", 0, 6000)
    tables = {
        "all": long,
        "half": synthetic_table("birds", 3000, 6000),
        "few": synthetic_table("birds", 700, 705),
        "few-columns": Table.of(row[:4] for row in synthetic_table("birds", 1000, 2500).rows),
        "renamed": disguised(synthetic_table("birds", 100, 160)),
        "reformatted": Table.of(
            [long.header, *((*row[:2], f"{row[2]}.0", *row[3:]) for row in long.body[50:60])]
        ),
        "numbered": Table.of([("", *long.header), *((str(n), *row) for n, row in enumerate(long.body))]),
        "later": synthetic_table("birds", 6000, 7500),
        "overlapping": synthetic_table("birds", 5990, 6010),
    }
    assert listed(groups(indexed(tmp_path, tables))) == [
        ("duplicate", ["all", "numbered"]),
        ("contained", ["all", "few-columns", "few", "half", "reformatted", "renamed"]),
        ("unionable", ["all", "later", "overlapping"]),
    ]


def test_a_subset_is_found_under_exchanged_headers():
    birds = synthetic_table("birds")
    exchanged = Table.of([("species", "ring", *birds.header[2:]), *birds.body[:15]])
    assert listed(groups_of([birds, exchanged])) == [("contained", ["0", "1"])]


def test_of_growing_snapshots_only_the_last_is_stacked():
    snapshots = [synthetic_table("orders", 0, int(8 * 1.2**day)) for day in range(20)]
    assert grouped([*snapshots, synthetic_table("orders", 900, 920)], "unionable") == {(19, 20)}


def test_a_copy_whose_dates_could_be_read_either_way_is_a_copy():
    tables = [
        Table.of(
            [
                ("month", "till", "takings"),
                *((spelling.format(n), f"T{n}0", str(n * 371)) for n in range(1, 13)),
            ]
        )
        for spelling in ("01/{:02}/2024", "2024-{:02}-01")
    ]
    assert listed(groups_of(tables)) == [("duplicate", ["0", "1"])]


def test_an_extract_with_an_edited_row_is_said_to_overlap():
    rows = list(synthetic_table("orders", 0, 30).rows)
    rows[5] = (*rows[5][:5], "lost")
    (group,) = groups_of([synthetic_table("orders", 0, 100), Table.of(rows)])
    assert (group.relation, group.members[1].summary()) == ("unionable", "all but 1 of its rows are in 0 too")


def test_a_groups_columns_are_those_of_all_its_tables():
    later, latest = synthetic_table("orders", 40, 80), synthetic_table("orders", 80, 120)
    renamed = Table.of([("Order ID", "customer name", *later.header[2:]), *later.body])
    other = Table.of([(*latest.header[:5], "weight_kg"), *((*row[:5], row[0][2:]) for row in latest.body)])
    (group,) = groups_of([ORDERS, renamed, other])
    assert [
        (column.name, column.headers) for column in group.columns if len(set(column.headers.items())) < 3
    ] == [
        ("status", {"0": "status", "1": "status"}),
        ("weight_kg", {"2": "weight_kg"}),
    ]
    assert [column.headers["1"] for column in group.columns[:2]] == ["Order ID", "customer name"]


def test_another_version_of_the_same_records_is_not_stacked_on_them():
    def firms(header, seed, scale=1):
        generator = random.Random(seed)
        rows = ([generator.randint(100, 9999) for _ in header] for _ in range(40))
        return Table.of([header, *(map(str, [*row[:-1], row[-1] * scale]) for row in rows)])

    header = ["investment", "market value", "capital", "employees", "turnover"]
    tables = [firms(header, 0), firms([*header[:-1], "annual turnover"], 0, scale=2), firms(header, 1)]
    assert grouped(tables, "unionable") in [{(0, 2)}, {(1, 2)}]


def test_a_narrow_cut_joins_a_table_that_the_lake_has_in_several():
    def cut(start, columns):
        rows = synthetic_table("orders", start, start + 30).rows
        return Table.of([row[column] for column in columns] for row in rows)

    whole, narrow = cut(0, range(6)), cut(30, [3, 4])
    assert grouped([whole, narrow], "unionable") == set()
    assert (0, 1) in grouped([whole, narrow, cut(60, range(5)), cut(90, range(1, 6))], "unionable")


def test_a_narrow_cut_is_known_by_names_that_are_rare_in_the_lake():
    def table(header, seed):
        generator = random.Random(seed)
        return Table.of(
            [header.split(), *([str(generator.randrange(999)) for _ in header.split()] for _ in range(30))]
        )

    others = [table(f"first{n} second{n} third{n}", n) for n in range(2, 14)]
    wide = "arsenic nitrate age weight depth pump owners"
    assert grouped([table(wide, 0), table("arsenic nitrate", 1), *others], "unionable") == {(0, 1)}
    assert grouped([table(wide, 0), table("age weight", 1), *others], "unionable") == set()
    others += [table("arsenic nitrate river flow oxygen algae fish", 20)]
    assert grouped([table(wide, 0), table("arsenic nitrate", 1), *others], "unionable") == set()


def test_series_with_generic_headers_are_grouped_by_their_values():
    def series(low, high, seed):
        generator = random.Random(seed)
        rows = ((f"2024-{seed + 1:02}-{day:02}", str(generator.randint(low, high))) for day in range(1, 29))
        return Table.of([("date", "value"), *rows])

    tables = [series(10, 30, 0), series(10, 30, 1), series(5000, 9000, 2), series(5000, 9000, 3)]
    assert grouped(tables, "unionable") == {(0, 1), (2, 3)}


def test_a_chain_of_near_copies_joins_no_disjoint_slices():
    starts = range(0, 60, 2)
    found = grouped([synthetic_table("birds", start, start + 40) for start in starts], "duplicate")
    assert found
    assert all(abs(starts[first] - starts[second]) <= 8 for first, second in found)


def test_a_chain_of_similar_tables_joins_no_unrelated_ones():
    generator = random.Random(0)
    columns = [["".join(generator.choices("abcdefghijklmnop", k=8)) for _ in range(6)] for _ in range(24)]
    found = grouped(
        [Table.of(zip(*columns[start : start + 6], strict=True)) for start in range(18)], "unionable"
    )
    assert found
    assert max(second - first for first, second in found) <= 6


@pytest.fixture(scope="module")
def real_tables(mirror):
    """Long enough to slice, with no repeated row, and with headers of their own."""
    chosen = {}
    for table in random.Random(1).sample(training_tables(), 6000):
        header = frozenset(map(str.lower, table.header))
        if 30 <= len(table.body) == len(set(table.body)) and all(
            len(header & other) <= 0.6 * len(header | other) for other in chosen
        ):
            chosen[header] = table
    return list(chosen.values())[:40]


def test_copies_of_real_tables_with_known_changes(real_tables):
    generator, tables, labels = random.Random(0), [], []
    for number, table in enumerate(real_tables):
        header, body, half = table.header, list(table.body), len(table.body) // 2
        edited = [list(row) for row in body]
        for row in generator.sample(edited, len(body) // 10):
            row[generator.randrange(len(row))] = "edited"
        decimals = [[f"{cell}.0" if cell.isdecimal() else f" {cell}" for cell in row] for row in body]
        copies = [Table.of([header, *rows]) for rows in (body, decimals, edited, body[1:])]
        tables += [table, *(disguised(each, seed) for seed, each in enumerate(copies))]
        tables += [Table.of([header, *rows]) for rows in (body[:half], body[half:])]
        labels += [number] * 5 + [(number, "first"), (number, "second")]
    found, true = grouped(tables, "duplicate"), pairs(labels)
    assert found <= true
    assert len(found) / len(true) >= 0.99


def test_slices_of_real_tables_are_grouped_by_their_source(real_tables):
    generator, tables, labels = random.Random(0), [], []
    for number, table in enumerate(real_tables):
        for start in range(4):
            width = len(table.header)
            columns = generator.sample(range(width), round(width * generator.uniform(0.7, 1)))
            tables.append(
                Table.of([row[each] for each in columns] for row in (table.header, *table.body[start::4]))
            )
            labels.append(number)
    found, true = grouped(tables, "unionable"), pairs(labels)
    assert len(found & true) / len(true) >= 0.9
    # Some sources are of one kind, such as two clubs' seasons, and are rightly joined.
    assert len(found & true) / len(found) >= 0.7


def with_column(table, name):
    return Table.of([(*table.header, name), *((*row, f"{name} {n}") for n, row in enumerate(table.body))])


@pytest.mark.parametrize("length", [18, 80, 4000])
def test_a_subset_with_a_column_of_its_own_is_not_stacked(tmp_path, length):
    tables = {
        "all": with_column(synthetic_table("birds", 0, length), "observer"),
        "checked": with_column(synthetic_table("birds", 5, 15), "remark"),
        "later": synthetic_table("birds", 5000, 5030),
    }
    assert listed(groups(indexed(tmp_path, tables))) == [("unionable", ["all", "later"])]
    found = twinbench.compare(tmp_path / "lake" / "checked.csv", tmp_path / "lake" / "all.csv")
    assert (found.relation, found.shared_rows) == ("related", 10)


@pytest.mark.parametrize("length", [80, 4000])
@pytest.mark.parametrize("header", ["parcel sender arrived dispatched", "parcel sender weight arrived_on"])
def test_a_subset_that_lacks_columns_is_found_under_misleading_headers(tmp_path, length, header):
    def parcels(start, stop):
        for number in range(start, stop):
            generator = random.Random(number)
            days = [f"2024-{generator.randint(1, 12):02}-{generator.randint(13, 28)}" for _ in range(2)]
            yield f"P{number * 7919}", f"firm {number % 11}", *days, str(generator.randint(1, 9))

    names = ["parcel", "sender", "dispatched", "arrived", "weight"]
    columns = [0, 1, 4, 2] if "weight" in header else [0, 1, 2, 3]
    tables = {
        "a-later": Table.of([names, *parcels(5000, 5001 + length)]),
        "all": Table.of([names, *parcels(0, length)]),
        "part": Table.of([header.split(), *([row[at] for at in columns] for row in parcels(30, 50))]),
    }
    assert listed(groups(indexed(tmp_path, tables))) == [
        ("contained", ["all", "part"]),
        ("unionable", ["a-later", "all"]),
    ]


def test_a_link_is_no_copy_of_its_file(cli, tmp_path):
    file = tmp_path / "lake" / "orders.csv"
    file.parent.mkdir()
    file.with_name("current.csv").symlink_to(file)
    index = indexed(tmp_path, {"orders": ORDERS, "copy": ORDERS})
    (tmp_path / "latest.csv").symlink_to(file)
    (tmp_path / "linked").symlink_to(tmp_path / "lake")
    for link in (tmp_path / "latest.csv", tmp_path / "linked" / "orders.csv"):
        found = twinbench.compare(file, link)
        assert (found.exact, [each.kind for each in found.differences]) == (False, ["same_file"])
        hits = twinbench.TableIndex(index).search(link, explain=True)
        assert [hit.table for hit in hits if hit.exact] == ["copy.csv"]
    assert "one file under two names" in cli("compare", tmp_path / "latest.csv", file)[1]
    assert twinbench.compare(tmp_path / "latest.csv", tmp_path / "lake" / "copy.csv").exact
