import sqlite3
import zipfile
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.servers import require
from twinbench import Table, TableIndex, UserError, read_tables, update_index
from twinbench.datasets.limits import Cap
from twinbench.datasets.sampling.spool import all_batches
from twinbench.datasets.sources.database import TableSchema
from twinbench.datasets.sources.references import database_schema, one_table, open_source, read_table
from twinbench.datasets.sources.selection import Selection

ROWS = [["item", "count", "day"], ["bolt", "1", "a/b"], ["nut", "2", "a/b"], ["Zürich", "", "c"]]
STOCK = pa.table({"item": ["bolt", "nut", "Zürich"], "count": [1, 2, None], "day": ["a/b", "a/b", "c"]})
ODD_NAME = 'my "stock"; --'
SHOP = [
    'CREATE TABLE "my ""stock""; --" (item TEXT PRIMARY KEY, count INTEGER, day TEXT)',
    """INSERT INTO "my ""stock""; --" VALUES ('bolt', 1, 'a/b'), ('nut', 2, 'a/b'), ('Zürich', NULL, 'c')""",
    'CREATE TABLE orders (id INTEGER, item TEXT REFERENCES "my ""stock""; --" (item))',
    "CREATE VIEW ids AS SELECT id FROM orders",
]


def write_database(file):
    connect = require("duckdb").connect if "duck" in file.name else sqlite3.connect
    with closing(connect(str(file))) as connection:
        for statement in SHOP:
            connection.execute(statement)
        connection.commit()
    return file


def zipped(folder, file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for each in sorted(folder.rglob("*")):
            archive.write(each, each.relative_to(folder))
    return file


def entries(location, **selection):
    return open_source(location).listing(Selection(**selection)).entries


def stamps(location):
    return {name: entry.stamp() for name, entry in entries(location).items()}


def same_rows(table, rows=ROWS):
    return list(table.header) == rows[0] and sorted(map(list, table.body)) == sorted(rows[1:])


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """The same table in each kind of source."""
    lake = tmp_path_factory.mktemp("kinds") / "lake"
    lake.mkdir()
    pq.write_to_dataset(STOCK, lake / "hive", ["day"])
    (lake / "hive" / "_SUCCESS").touch()
    (lake / "parts").mkdir()
    for number, row in enumerate(STOCK.to_batches(1)):
        pq.write_table(pa.table(row), lake / "parts" / f"part-{number}.parquet")
    write_delta = require("deltalake").write_deltalake
    write_delta(
        lake / "delta", pa.table({"item": ["gone"], "count": [9], "day": ["c"]}), partition_by=["day"]
    )
    write_delta(lake / "delta", STOCK, partition_by=["day"], mode="overwrite")
    for name in ("shop.sqlite", "duck.db"):
        write_database(lake / name)
    zipped(lake, lake.with_suffix(".zip"))
    return lake


STOCKS = ["delta", f"duck.db#{ODD_NAME}", "hive", "parts", f"shop.sqlite#{ODD_NAME}"]


@pytest.mark.parametrize("name", STOCKS)
@pytest.mark.parametrize("place", ["{}/{}", "{}.zip#{}"])
def test_a_table_reads_the_same_wherever_it_lives(lake, name, place):
    reference = place.format(lake, name)
    assert same_rows(one_table(reference))
    sample = read_table(reference, Cap(1, every_row=True))
    rows = [row for batch in all_batches(sample, [0]) for row in batch.tuples()]
    assert (len(sample.body), sample.row_count, len(rows)) == (1, 3, 3)


def test_a_folder_lists_the_tables_within_its_files_and_each_can_be_found_again(lake):
    source = open_source(lake.parent)
    listing = source.listing(Selection(exclude=("lake.zip",)))
    assert sorted(listing.entries) == sorted(
        f"lake/{name}" for name in [*STOCKS, "duck.db#orders", "shop.sqlite#orders"]
    )
    assert sorted(listing.passed_over) == ["lake/duck.db#ids", "lake/shop.sqlite#ids"]
    for name, entry in listing.entries.items():
        assert source.reference(name) == entry.location
        assert one_table(entry.location) == entry.read(Cap())


def test_a_partitioned_folder_is_a_source_of_one_table(lake):
    source = open_source(lake / "hive")
    assert list(entries(lake / "hive")) == ["hive"]
    assert source.reference("hive") == str(lake / "hive")


def test_parts_are_aligned_by_their_columns_names(tmp_path):
    for path, columns in {
        "year=__HIVE_DEFAULT_PARTITION__/0.parquet": {"b": ["x"], "new": [3], "a": [2]},
        "year=007/0.parquet": {"a": [1], "b": ["w"]},
        "year=007/_temporary/0.parquet": {"a": [0]},
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(columns), tmp_path / path)
    assert same_rows(
        one_table(tmp_path), [["a", "b", "year", "new"], ["1", "w", "007", ""], ["2", "x", "", "3"]]
    )
    (tmp_path / "year=007" / "1.parquet").write_text("half a file")
    with pytest.raises(UserError, match=r"year=007/1\.parquet: Not a readable Parquet"):
        one_table(tmp_path)


def test_unrelated_parquet_files_stay_apart(tmp_path):
    for folder in ("plain", "daily/day=1", "daily/day=2"):
        (tmp_path / folder).mkdir(parents=True)
        for name in ("orders", "staff"):
            pq.write_table(pa.table({name: [1]}), tmp_path / folder / f"{name}.parquet")
    assert sorted(entries(tmp_path)) == [
        f"{folder}{name}.parquet" for folder in ("daily#", "plain/") for name in ("orders", "staff")
    ]
    assert one_table(f"{tmp_path}/daily#staff.parquet") == Table.of(
        [["staff", "day"], ["1", "1"], ["1", "2"]]
    )
    with pytest.raises(UserError, match="Holds 2 tables"):
        read_tables(tmp_path / "plain")


@pytest.mark.parametrize("name", ["shop.sqlite", "duck.db"])
def test_a_database_file_gives_its_schema_and_its_views_when_asked(lake, name):
    assert sorted(database_schema(lake / name)) == [
        TableSchema("ids", ("id",)),
        TableSchema(ODD_NAME, ("item", "count", "day")),
        TableSchema("orders", ("id", "item"), (ODD_NAME,)),
    ]
    assert list(entries(lake / name, include=("id*",))) == ["ids"]
    assert one_table(f"{lake / name}#ids") == Table.of([["id"]])
    assert one_table(f"{lake / name}#main.orders") == one_table(f"{lake / name}#ORDERS")
    assert len(read_tables(lake / name)) == 2
    with pytest.raises(UserError, match=r"Holds 2 tables.*'orders'"):
        one_table(lake / name)


def test_sqlite_in_wal_mode_is_read_without_a_trace_and_its_log_is_seen(tmp_path):
    file = write_database(tmp_path / "a ?#%.sqlite")
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    assert same_rows(one_table(f"{file}#{ODD_NAME}"))
    assert list(tmp_path.iterdir()) == [file]
    with closing(sqlite3.connect(file, isolation_level=None)) as writer:
        writer.execute("INSERT INTO orders VALUES (1, 'nut')")
        before = stamps(file)
        writer.execute("INSERT INTO orders VALUES (2, 'nut')")
        assert stamps(file) != before
        assert one_table(f"{file}#orders").row_count == 2


def test_only_a_changed_member_of_an_archive_gets_a_new_stamp(tmp_path):
    (tmp_path / "files").mkdir()
    for name in "ab":
        (tmp_path / "files" / f"{name}.csv").write_text("x,y\n1,2\n")
    before = stamps(zipped(tmp_path / "files", tmp_path / "a.zip"))
    (tmp_path / "files" / "b.csv").write_text("x,y\n1,3\n")
    after = stamps(zipped(tmp_path / "files", tmp_path / "a.zip"))
    assert [name for name in before if before[name] != after[name]] == ["b.csv"]


def test_an_archive_of_one_table_and_its_notes_is_that_table(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "a.csv").write_text("x,y\n1,2\n")
    (tmp_path / "files" / "README.txt").write_text("Exported on Monday.")
    assert one_table(zipped(tmp_path / "files", tmp_path / "a.zip")) == Table.of([["x", "y"], ["1", "2"]])


def test_another_programs_db_file_in_an_archive_is_passed_over(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "a.csv").write_text("x,y\n1,2\n")
    (tmp_path / "files" / "Thumbs.db").write_text("pictures")
    table = one_table(zipped(tmp_path / "files", tmp_path / "a.zip"))
    (tmp_path / "files" / "cache.db").write_text("something else")
    assert read_tables(zipped(tmp_path / "files", tmp_path / "b.zip")) == [table]


def test_a_query_is_no_hit_of_its_own_however_it_is_spelt(lake, tmp_path):
    update_index(lake, tmp_path / "index", method="bm25")
    for query, own in [("hive/", "hive"), (f"shop.sqlite#main.{ODD_NAME.upper()}", STOCKS[-1])]:
        hits = TableIndex(tmp_path / "index").search(f"{lake}/{query}", 4)
        assert sorted(hit.table for hit in hits) == [name for name in STOCKS if name != own]


def test_files_that_only_look_like_sources_are_named(tmp_path):
    for name in ("cache.db", "cut.zip", "cut.sqlite", "cut.duckdb"):
        (tmp_path / name).write_text("something else entirely" * 10)
    listing = open_source(tmp_path).listing(Selection())
    assert list(listing.passed_over) == ["cache.db"]
    assert sorted(listing.unreadable) == ["cut.duckdb", "cut.sqlite", "cut.zip"]
    assert not any(str(tmp_path) in each.reason[:20] for each in listing.unreadable.values())


def test_a_listing_names_whatever_it_passes_over(tmp_path):
    own = ["results/run/result.json", "results/run/predictions.parquet", "index/catalogue.sqlite"]
    for name in ["b.CSV", "a/c.jsonl.gz", ".d.csv", ".git/e.csv", "~$f.xlsx", "a/g.png", "out/h.csv", *own]:
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to(tmp_path)
    listing = open_source(tmp_path, leave_out=[tmp_path / "out"]).listing(Selection())
    assert sorted(listing.entries) == ["a/c.jsonl.gz", "b.CSV"]
    assert {name: each.reason for name, each in listing.passed_over.items()} == {
        **dict.fromkeys([".d.csv", ".git", "~$f.xlsx"], "hidden"),
        **dict.fromkeys(["results", "index"], "written by twinbench"),
        "a/g.png": "not a known kind of table file",
        "link": "a link to a folder",
    }


NAMES = ["a.csv", "old/a.csv", "old/deep/b.tsv", "new/old.csv", "new/old/c.csv", "shop.db#orders"]


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("*.tsv", [2]),
        ("old", [1, 2, 4]),
        ("/old/", [1, 2]),
        ("./old/*", [1, 2]),
        ("**/a.csv", [0, 1]),
        ("new/**/*.csv", [3, 4]),
        ("orders", [5]),
        ("*.db", [5]),
    ],
)
def test_a_pattern_matches_a_name_or_what_holds_it(pattern, matched):
    for number, name in enumerate(NAMES):
        assert Selection(include=(pattern,)).wants(name) == (number in matched), name
        assert Selection(exclude=(pattern,)).wants(name) != (number in matched), name


@pytest.fixture
def nested(tmp_path):
    """An archive that holds a database file and another archive."""
    for folder in ("inner", "outer"):
        (tmp_path / folder).mkdir()
    for name in ("open", "secret"):
        (tmp_path / "inner" / f"{name}.csv").write_text(f"{name},y\n1,2\n")
    zipped(tmp_path / "inner", tmp_path / "outer" / "old.zip")
    write_database(tmp_path / "outer" / "shop.sqlite")
    return zipped(tmp_path / "outer", tmp_path / "all.zip")


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        ({"exclude": ("secret.csv", "my *")}, ["old.zip#open.csv", "shop.sqlite#orders"]),
        ({"include": ("*.csv",)}, ["old.zip#open.csv", "old.zip#secret.csv"]),
        ({"include": ("/old.zip#o*", "ids")}, ["old.zip#open.csv", "shop.sqlite#ids"]),
    ],
)
def test_patterns_reach_into_files_that_must_be_fetched(nested, selection, names):
    listed = entries(nested, **selection).values()
    assert sorted(name for entry in listed for name in entry.tables(Cap(), None, [])) == names


def test_a_file_that_no_pattern_can_match_is_not_fetched(nested):
    assert list(entries(nested, include=("/old*",))) == ["old.zip"]


def test_an_update_follows_new_patterns_in_a_file_that_has_not_changed(nested, tmp_path):
    assert update_index(nested, tmp_path / "index", method="bm25").tables == 4
    assert update_index(nested, tmp_path / "index", exclude="secret.csv").tables == 3
    assert update_index(nested, tmp_path / "index", exclude=[]).tables == 4


def test_duckdb_values_that_arrow_lacks_keep_their_text(tmp_path):
    with closing(require("duckdb").connect(str(tmp_path / "odd.duckdb"))) as connection:
        connection.execute(
            "CREATE TABLE t AS SELECT timetz '01:00:00+02' a, interval 3 month b, '0101'::bit c, 7::bignum d"
        )
    assert one_table(tmp_path / "odd.duckdb").body == (("01:00:00+02", "3 months", "0101", "7"),)


@pytest.mark.parametrize(
    "markers", [[".hoodie/hoodie.properties"], ["metadata/v2.metadata.json", "metadata/snap-1-a.avro"]]
)
def test_the_files_of_an_iceberg_or_hudi_table_are_not_taken_for_tables(tmp_path, markers):
    for name in [*markers, "data/day=a/old.parquet"]:
        (tmp_path / "stock" / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(STOCK, tmp_path / "stock" / name)
    assert list(entries(tmp_path)) == ["stock"]
    with pytest.raises(UserError, match="Iceberg or Hudi"):
        one_table(tmp_path / "stock")
