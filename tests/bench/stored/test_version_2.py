"""What release 0.2.0 stored from synthetic data still opens, and gives the answers that it gave then."""

import json
import shutil
import tarfile
from dataclasses import asdict
from pathlib import Path

import pytest

import twinbench

PAIR = [twinbench.Table.of([["rivers", "size"], [river, "2.5"]]) for river in ("Danube", "Po")]
TABLE_MODELS = ["sketch", "hybrid", "minilm", "jaccard", "cosine", "google-fusion", "lr", "rf", "tfidf"]
PATTERN_MODELS = ["sps-plus", "sps", "masked-nn", "bm25-nn", "tfidf-nn", "embeddings"]
INDEXES = ["sketch", "bm25", "minilm", "d3l", "lr"]
TABLES_IN_THE_LAKE = 27


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("version-2")
    with tarfile.open(Path(__file__).with_name("version-2.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def scores(index):
    return {hit.table: hit.score for hit in twinbench.TableIndex(index).search(PAIR[0], 8)}


def assert_same_hits(index, hits):
    """Tables that tie for the last place may be exchanged."""
    found = scores(index)
    assert list(found.values()) == pytest.approx([hit["score"] for hit in hits], abs=1e-3)
    clear = {hit["table"]: hit["score"] for hit in hits if hit["score"] > hits[-1]["score"] + 2e-3}
    assert {table: found[table] for table in clear} == pytest.approx(clear, abs=1e-3)


@pytest.mark.parametrize("name", TABLE_MODELS)
def test_table_models(stored, expected, name, minilm):
    found, answer = asdict(twinbench.load_model(stored / "models" / name).compare(*PAIR)), expected["compare"]
    assert {key: found[key] for key in answer[name]} == pytest.approx(answer[name], abs=1e-4)


@pytest.mark.parametrize("name", PATTERN_MODELS)
def test_pattern_models(stored, expected, name, minilm):
    model, answer = twinbench.load_model(stored / "models" / name), expected["match"][name]
    found = model.match("How many rivers have a depth over 9?", 3)
    assert (found.accepted, found.pattern) == (answer["accepted"], answer["pattern"])
    assert found.distance == pytest.approx(answer["distance"], abs=1e-4)
    assert found.examples[0] == pytest.approx(answer["examples"][0], abs=1e-4)
    assert len(model.known) == 61


@pytest.mark.parametrize("name", ["sps-plus", "bm25-nn"])
def test_pattern_models_take_added_examples(stored, name):
    model = twinbench.load_model(stored / "models" / name)
    old = model.known[0]
    new = {"question": "Add up the area of all seas.", "sql": "SELECT SUM(area) FROM seas"}
    assert model.add([{"question": old.text, "sql": old.sql}, new]) == 1
    assert model.match("Add up the area of the seas").examples[0]["sql"] == new["sql"]
    assert model.match(old.text).examples[0]["sql"] == old.sql


@pytest.mark.parametrize("name", INDEXES)
def test_an_index_answers_without_its_folder(stored, expected, name, tmp_path, minilm):
    index = shutil.copytree(stored / "indexes" / name, tmp_path / "index")
    assert_same_hits(index, expected["search"][name])


@pytest.mark.parametrize("name", INDEXES)
def test_an_index_keeps_its_method_and_tables_through_an_update(stored, name, tmp_path, minilm):
    index = shutil.copytree(stored / "indexes" / name, tmp_path / "index")
    report = twinbench.update_index(stored / "lake", index, jobs=1)
    assert (report.method, report.tables) == (name, TABLES_IN_THE_LAKE)
    copies = [sorted(group.tables) for group in twinbench.groups(index, jobs=1) if group.exact]
    assert sorted(copies) == [["boats-shuffled.csv", "boats.csv"], ["copy.csv", "rivers0.csv"]]


def test_results_are_ranked_and_reported(stored, expected, tmp_path, cli):
    results = shutil.copytree(stored / "results", tmp_path / "results")
    rows = [row for board in twinbench.load_boards(results) for row in board.rows]
    assert {row.label: row.metrics for row in rows} == expected["metrics"]
    status, _, errors = cli("report", "--out", results)
    assert status == 0
    assert "Passed over" not in errors
