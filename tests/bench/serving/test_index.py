import json
import shutil

import numpy as np
import pytest

import twinbench
from support.toy import Letters
from twinbench import Table, TableIndex, UserError
from twinbench.serving.index import nearest, update

QUERY = Table.of([["item", "count"], ["aaaaa", "5"]])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tables" / "deep").mkdir(parents=True)
    for size in range(1, 21):
        (tmp_path / "tables" / "deep" / f"{size}.csv").write_text(f"item,count\n{'a' * size},{size}\n")
    return tmp_path / "tables"


@pytest.fixture
def index(tmp_path, folder):
    twinbench.train(Letters, "demo", tmp_path / "model")
    assert (
        twinbench.update_index(folder, tmp_path / "index", tmp_path / "model", method=Letters).embedded == 20
    )
    shutil.rmtree(tmp_path / "model")
    return tmp_path / "index"


def found(index, k=3):
    return [hit.table for hit in TableIndex(index, Letters).search(QUERY, k)]


def test_search_ranks_as_scoring_every_pair_does(folder, index):
    tables = [twinbench.read_tables(file)[0] for file in folder.rglob("*.csv")]
    expected = sorted(Letters(None, None).score([(QUERY, table) for table in tables]), reverse=True)
    assert [hit.score for hit in TableIndex(index, Letters).search(QUERY, 99)] == pytest.approx(
        expected, abs=1e-6
    )
    assert sorted(found(index)) == ["deep/4.csv", "deep/5.csv", "deep/6.csv"]


@pytest.mark.parametrize("limit", ["BATCH_TABLES", "BATCH_CELLS"])
def test_no_table_is_lost_where_a_batch_fills(tmp_path, folder, monkeypatch, limit):
    monkeypatch.setattr(update, limit, 7)
    lines = (json.dumps({"id": f"b{size}", "rows": [["item"], ["b" * size]]}) for size in range(1, 11))
    (folder / "tables.jsonl").write_text("\n".join(lines))
    twinbench.train(Letters, "demo", tmp_path / "model")
    twinbench.update_index(folder, tmp_path / "index", tmp_path / "model", method=Letters)
    expected = [f"deep/{size}.csv" for size in range(1, 21)] + [f"b{size}" for size in range(1, 11)]
    assert sorted(found(tmp_path / "index", 99)) == sorted(expected)


def test_an_update_embeds_only_what_changed_and_lists_what_it_cannot_read(folder, index):
    opened = TableIndex(index, Letters)
    (folder / "deep" / "5.csv").rename(folder / "moved.csv")
    (folder / "deep" / "4.csv").write_text("other,words\nzz,zz\n")
    (folder / "broken.xlsx").write_bytes(b"not a workbook")
    report = twinbench.update_index(folder, index, method=Letters)
    assert (report.tables, report.embedded, report.files_removed) == (20, 1, 1)
    assert "broken.xlsx" in report.unreadable[0]
    assert [hit.table for hit in opened.search(QUERY, 2)] == ["moved.csv", "deep/6.csv"]
    assert len(list(index.glob("vectors-*"))) == 1


def test_an_interrupted_update_leaves_the_old_index_and_keeps_its_progress(folder, index, monkeypatch):
    before = found(index)
    (folder / "deep" / "5.csv").write_text("other,words\nzz,zz\n")
    with monkeypatch.context() as patch:
        patch.setattr(update, "write_vectors", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            twinbench.update_index(folder, index, method=Letters)
    assert found(index) == before
    assert twinbench.update_index(folder, index, method=Letters).embedded == 0
    assert "deep/5.csv" not in found(index)


def test_an_index_is_lost_neither_to_another_folder_nor_to_an_empty_one(tmp_path, folder, index):
    (tmp_path / "other").mkdir()
    with pytest.raises(UserError, match="another folder"):
        twinbench.update_index(tmp_path / "other", index, method=Letters)
    with pytest.raises(UserError, match="holds other files"):
        twinbench.update_index(tmp_path / "other", folder)
    moved = folder.rename(tmp_path / "moved")
    assert twinbench.update_index(moved, index, method=Letters).embedded == 0
    shutil.rmtree(moved / "deep")
    with pytest.raises(UserError, match="no readable table"):
        twinbench.update_index(moved, index, method=Letters)
    assert found(index, 1) == ["deep/5.csv"]


def test_untrained_search_and_reranking_by_a_pair_model(cli, tmp_path, folder, minilm):
    query, index = folder / "deep" / "7.csv", tmp_path / "index"
    assert cli("index", folder, "--index", index)[0] == 0
    assert json.loads(cli("search", query, "--index", index, "-k", "1", "--json")[1]) == [
        {"table": "deep/7.csv", "score": pytest.approx(1, abs=1e-4)}
    ]
    model = twinbench.train("jaccard", "demo", tmp_path / "model")
    assert cli("index", folder, "--index", index, "--model", tmp_path / "model")[0] == 0
    for hit in json.loads(cli("search", query, "--index", index, "--json")[1]):
        assert (
            hit["score"]
            == model.compare(*(twinbench.read_tables(f)[0] for f in (query, folder / hit["table"]))).score
        )


@pytest.mark.parametrize("metric", ["dot", "euclidean"])
@pytest.mark.parametrize("removed", [50, 500])
def test_the_graph_finds_what_exact_search_does_also_after_an_update(tmp_path, monkeypatch, metric, removed):
    monkeypatch.setattr(nearest, "MOST_FOR_EXACT", 100)
    vectors = np.random.default_rng(0).normal(size=(1200, 8)).astype(np.float32)
    previous = None
    for name, keys in (("old", np.arange(1000)), ("new", np.arange(removed, 1200))):
        (tmp_path / name).mkdir()
        nearest.write_vectors(tmp_path / name, keys, np.array_split(vectors[keys], 3), metric, previous)
        previous = tmp_path / name
    stored = nearest.NearestVectors(previous)
    assert (previous / "graph.usearch").exists()
    recalls = []
    for query in vectors[::40]:
        remoteness = (
            -vectors[keys] @ query if metric == "dot" else np.linalg.norm(vectors[keys] - query, axis=1)
        )
        assert set(stored.exact_rows(query, 10)) == set(np.argsort(remoteness)[:10])
        recalls.append(len(set(stored.rows(query, 10)) & set(stored.exact_rows(query, 10))) / 10)
    assert np.mean(recalls) > 0.95
