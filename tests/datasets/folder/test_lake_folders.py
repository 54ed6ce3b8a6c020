import json
import pickle
from pathlib import Path

import pytest

from support.toy import run_untracked
from support.toy_lakes import topic_table, toy_corpus, toy_tables, toy_truth, write_tables
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.folder import FolderDataset

TABLES = toy_tables()
TRUTH = toy_truth(TABLES)
PAIRS = [(query, table) for query, tables in TRUTH.items() for table in tables]


@pytest.fixture
def folder(tmp_path, empty_cache):
    write_tables(tmp_path / "lake" / "datalake", TABLES)
    write_tables(tmp_path / "lake" / "query", {name: TABLES[name] for name in TRUTH})
    return tmp_path / "lake"


def lines(header, rows):
    return "\n".join([header, *rows]).encode()


def with_truth(folder, *more, header="query_table,data_lake_table,unionable"):
    (folder / "groundtruth.csv").write_bytes(lines(header, [*(f"{q},{t},1" for q, t in PAIRS), *more]))
    return folder


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("union.csv", lines("query_table,candidate_table", (f"{q},{t}" for q, t in PAIRS * 2))),
        (
            "santos_benchmark_groundtruth.csv",
            lines(
                "serial_num,query_table,data_lake_table,query_intent_column_index",
                (f"{n},{q},{t},{n % 2}" for n, (q, t) in enumerate(PAIRS)),
            ),
        ),
        (
            "Ground_Truth.csv",
            lines(
                "Query;Table;Label",
                (f"{q[:-4]};datalake/{t};{t in TRUTH[q]}" for q in TRUTH for t in TABLES),
            ),
        ),
        ("groundtruth.json", json.dumps({q: list(tables) for q, tables in TRUTH.items()}).encode()),
        (
            "groundtruth.json",
            json.dumps({"query": [q for q, _ in PAIRS], "table": [t for _, t in PAIRS]}).encode(),
        ),
        ("santosUnionBenchmark.pickle", pickle.dumps(TRUTH)),
        ("groundtruth.pkl", pickle.dumps({q: dict.fromkeys(tables, 1) for q, tables in TRUTH.items()})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_fields_layouts_give_one_corpus(folder, name, content):
    (folder / name).write_bytes(content)
    dataset = FolderDataset(folder)
    assert (dataset.task, dataset.card.synthetic) == ("search", False)
    assert dataset.load().fingerprint == toy_corpus().fingerprint


def test_grades_blanks_and_groups(folder):
    rows = ["river_0.csv,river_1.csv,2,a", "river_0.csv,river_2.csv,,a", "bread_0.csv,bread_1.csv,1,a"]
    (folder / "groundtruth.csv").write_bytes(lines("query,table,grade,group", rows))
    corpus = FolderDataset(folder).load()
    assert sorted(grade for query in corpus.queries for grade in query.relevant.values()) == [1, 2]
    assert ({query.group for query in corpus.queries}, corpus.dropped) == ({"a"}, {"blank judgments": 1})


def test_spellings_of_a_group_are_one_group(folder):
    rows = ["river_0,river_1,Long ones", "river_0,river_2,long ones", "bread_0,bread_1,LONG  ones."]
    (folder / "groundtruth.csv").write_bytes(lines("query,table,group", rows))
    assert len({query.group for query in FolderDataset(folder).load().queries}) == 1


def test_queries_with_the_same_relevant_tables_share_a_group(folder):
    with_truth(folder, *(f"river_1.csv,{table},1" for table in TRUTH["river_0.csv"]))
    queries = FolderDataset(folder).load().queries
    assert (len(queries), len({query.group for query in queries})) == (5, 4)


def test_missing_tables_are_named_and_can_be_ignored(folder, capfd):
    with_truth(folder, "river_0.csv,gone.csv,1", "lost.csv,river_1.csv,1", "river_0.csv,unwanted.csv,0")
    with pytest.raises(UserError, match=r"'gone.csv', 'lost.csv'\. .*missing_tables = \"ignore\""):
        FolderDataset(folder).load()
    (folder / "dataset.toml").write_text('missing_tables = "ignore"')
    corpus = FolderDataset(folder).load()
    assert corpus.fingerprint == toy_corpus().fingerprint
    assert corpus.dropped == {"judgments on missing tables": 3}
    assert "'gone.csv'" in capfd.readouterr().err


def test_an_unreadable_file_is_named_and_left_out(folder, capfd):
    (with_truth(folder) / "datalake" / "empty.csv").touch()
    (folder / "datalake" / "slides.pptx").touch()
    for _ in range(2):
        assert FolderDataset(folder).load().dropped == {"files that can't be read": 1}
        notices = capfd.readouterr().err
        assert "empty.csv" in notices
        assert "slides.pptx" in notices


def test_a_damaged_archive_is_counted_for_as_long_as_it_is_there(folder):
    assert FolderDataset(with_truth(folder)).load().dropped == {}
    (folder / "datalake" / "more.zip").write_text("half an archive")
    assert FolderDataset(folder).load().dropped == {"files that can't be read": 1}
    (folder / "datalake" / "more.zip").unlink()
    assert FolderDataset(folder).load().dropped == {}


def test_a_lake_is_read_again_only_when_a_file_changes(folder, empty_cache, monkeypatch):
    first = FolderDataset(with_truth(folder)).load().fingerprint
    with monkeypatch.context() as patch:
        patch.setattr("twinbench.datasets.sources.tree_entries.read_named", None)
        patch.setattr(Table, "unpack", None)
        assert FolderDataset(folder).load().fingerprint == first
    write_tables(folder / "datalake", {"opera_2.csv": topic_table("opera", 9)})
    second = FolderDataset(folder).load().fingerprint
    assert second != first

    [packed] = (empty_cache / "lakes").glob("*/records.bin")
    packed.write_bytes(packed.read_bytes()[::-1])
    corpus = FolderDataset(folder).load()
    assert (corpus.fingerprint, len(set(corpus.lake))) == (second, 16)


def test_a_column_that_may_hold_labels_is_never_passed_over(folder):
    with_truth(folder, "river_0.csv,opera_1.csv,0", header="query_table,data_lake_table,verdict")
    with pytest.raises(UserError, match='label_column = "verdict"'):
        FolderDataset(folder).load()
    (folder / "dataset.toml").write_text('label_column = "verdict"')
    assert FolderDataset(folder).load().fingerprint == toy_corpus().fingerprint


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", b"", "no ground truth"),
        ("groundtruth.pickle", pickle.dumps(Path("a")), "holds code"),
        ("groundtruth.pickle", pickle.dumps([1, 2]), "must map each query"),
        ("groundtruth.pickle", pickle.dumps(TRUTH)[:-9], "Not a readable pickle"),
        (
            "groundtruth.csv",
            b"query,table,label\nriver_0,river_1,1\nriver_0,river_1,0",
            "line 3: Contradictory",
        ),
        ("groundtruth.csv", b"query,table,label\nriver_0,river_1,maybe", "line 2: .*'maybe'"),
        ("groundtruth.csv", b"query,table,label\nriver_0,river_1,0", "No query has a relevant table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_ground_truth_is_refused(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        FolderDataset(folder).load()


def test_tables_alone_are_a_board_with_synthetic_labels(folder):
    tables = folder / "datalake"
    run = run_untracked(tables / "results", "headers", tables)
    assert FolderDataset(tables).card.synthetic
    assert run.metrics["ndcg_headers_kept"] > run.metrics["ndcg_headers_removed"]
    assert {kind: each.queries for kind, each in run.result.details.kinds.items()} == {
        f"headers {state}": 16 for state in ("kept", "abbreviated", "removed")
    }
    # The run that is now stored inside the folder is none of its tables.
    assert len(FolderDataset(tables).load().lake) == 16


@pytest.mark.parametrize(
    ("yes", "no"), [("unionable", "Non-unionable"), ("1", "-1"), ("relevant", "irrelevant")]
)
def test_negative_labels_in_an_unknown_column_never_count_as_relevant(folder, yes, no):
    rows = (f"{q},{t},{yes if t in TRUTH[q] else no}" for q in TRUTH for t in TABLES)
    (folder / "groundtruth.csv").write_bytes(lines("query,table,verdict", rows))
    with pytest.raises(UserError, match='label_column = "verdict"'):
        FolderDataset(folder).load()
    (folder / "dataset.toml").write_text('label_column = "verdict"')
    assert FolderDataset(folder).load().fingerprint == toy_corpus().fingerprint


@pytest.mark.parametrize(("column", "other"), [("similarity", "0.05"), ("rating", "10")])
def test_grades_on_another_scale_are_not_passed_over(folder, column, other):
    with_truth(
        folder, f"{PAIRS[0][0]},{PAIRS[-1][1]},{other}", header=f"query_table,data_lake_table,{column}"
    )
    with pytest.raises(UserError, match=f"'{column}' may hold labels"):
        FolderDataset(folder).load()
