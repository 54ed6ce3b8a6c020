import json
import random
from itertools import combinations

import numpy as np
import pytest

import twinbench
from support.lakes_on_disk import HEADERS, disguised, synthetic_table, write_csv
from twinbench import Table, UserError
from twinbench.datasets.patterns.wikisql import training_tables
from twinbench.datasets.readers.files import one_table
from twinbench.serving.index.grouping import groups
from twinbench.serving.relations.duplicates import near_originals, originals
from twinbench.serving.relations.fingerprints import Fingerprints
from twinbench.serving.relations.unions import union_leaders

ORDERS = synthetic_table("orders")


def indexed(tmp_path, tables):
    for name, table in tables.items():
        write_csv(tmp_path / "lake" / f"{name}.csv", table)
    twinbench.update_index(tmp_path / "lake", tmp_path / "index", method="headers")
    return tmp_path / "index"


def leaders(tables):
    prints = Fingerprints.of(tables)
    near = near_originals(prints, originals(prints), tables, lambda share: None)
    return near, union_leaders(prints, near, lambda share: None)


def pairs(labels):
    together = {}
    for position, label in enumerate(labels):
        together.setdefault(label, []).append(position)
    return {pair for members in together.values() for pair in combinations(members, 2)}


@pytest.fixture
def index(tmp_path):
    birds = synthetic_table("birds")
    tables = {
        "orders": ORDERS,
        "orders-copy": ORDERS,
        "orders-disguised": disguised(ORDERS),
        "orders-later": synthetic_table("orders", 40, 60),
        "birds": birds,
        "birds-edited": Table.of([*birds.rows[:-2], ("<script>", *birds.rows[-2][1:])]),
        "servers": synthetic_table("servers"),
        "form": Table.of([["<i>surname", "signature"]]),
        "form-again": Table.of([["<i>surname", "signature"]]),
    }
    return indexed(tmp_path, tables)


def test_groups_of_a_small_lake(cli, tmp_path, index):
    files = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    orders = ["orders-copy.csv", "orders-disguised.csv", "orders.csv"]
    assert json.loads(cli("groups", "--index", index, "--json")[1]) == [
        {"relation": "duplicate", "tables": orders, "exact": True},
        {"relation": "duplicate", "tables": ["birds.csv", "birds-edited.csv"], "exact": False},
        {"relation": "unionable", "tables": [*orders, "orders-later.csv"], "exact": False},
        {"relation": "unionable", "tables": ["form-again.csv", "form.csv"], "exact": False},
    ]
    assert "near-duplicate (2 tables)\n  birds.csv\n" in cli("groups", "--index", index)[1]
    assert (
        twinbench.TableIndex(index).groups().to_frame()["group"].tolist()
        == [1] * 3 + [2] * 2 + [3] * 4 + [4] * 2
    )
    assert files == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


def test_the_page_keeps_text_as_text_and_replaces_only_itself(tmp_path, index):
    for _ in range(2):
        groups(index, page=tmp_path / "groups.html")
    page = (tmp_path / "groups.html").read_text()
    assert ("&lt;i&gt;surname" in page, "<i>" in page, "<mark>renamed" in page) == (True, False, True)
    with pytest.raises(UserError, match="isn't a page of groups"):
        groups(index, page=tmp_path / "lake" / "birds.csv")


def test_a_lake_without_groups(tmp_path):
    index = indexed(tmp_path, {kind: synthetic_table(kind) for kind in HEADERS})
    assert groups(index, page=tmp_path / "groups.html") == []


def test_a_chain_of_near_copies_joins_no_disjoint_slices():
    starts = range(0, 100, 2)
    near, _ = leaders([synthetic_table("birds", start, start + 40) for start in starts])
    assert pairs(near)
    assert all(abs(starts[first] - starts[second]) <= 8 for first, second in pairs(near))


def test_a_chain_of_similar_tables_joins_no_unrelated_ones():
    generator = random.Random(0)
    columns = [["".join(generator.choices("abcdefghijklmnop", k=8)) for _ in range(6)] for _ in range(60)]
    _, widest = leaders([Table.of(zip(*columns[start : start + 6], strict=True)) for start in range(54)])
    assert len(set(widest)) < 25
    assert widest[0] != widest[-1]
    assert np.bincount(widest).max() < 20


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
    return list(chosen.values())[:150]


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
    found, true = pairs(leaders(tables)[0]), pairs(labels)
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
    widest, true = leaders(tables)[1], pairs(labels)
    assert len(pairs(widest) & true) / len(true) >= 0.97
    # Some sources are of one kind, such as two clubs' seasons, and are rightly joined.
    assert len(set(widest)) >= 0.85 * len(real_tables)


def test_a_long_copy_is_found_although_its_row_numbers_change_its_sample():
    long = synthetic_table("birds", 0, 2400)
    numbered = Table.of([("", *long.header), *((str(n), *row) for n, row in enumerate(long.body))])
    tables = [
        one_table(each, max_rows=600) for each in (long, numbered, synthetic_table("birds", 2400, 4800))
    ]
    assert pairs(leaders(tables)[0]) == {(0, 1)}
