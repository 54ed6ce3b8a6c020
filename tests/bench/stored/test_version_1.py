"""What release 0.1.0 stored from synthetic data still opens, and gives the answers that it gave then."""

import json
import tarfile
from dataclasses import asdict
from pathlib import Path

import pytest

import twinbench

PAIR = [twinbench.Table.of([["rivers", "size"], [river, "2.5"]]) for river in ("Danube", "Po")]


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


@pytest.mark.parametrize("pretrained", [False, True])
def test_table_models(stored, expected, pretrained, request):
    if pretrained:
        request.getfixturevalue("minilm")
    answers = {
        name: each
        for name, each in expected["compare"].items()
        if (name in ("hybrid", "minilm")) == pretrained
    }
    assert answers
    for name, answer in answers.items():
        model = twinbench.load_model(stored / "models" / name)
        assert asdict(model.compare(*PAIR)) == pytest.approx(answer, abs=1e-4), name


def test_pattern_models(stored, expected):
    assert expected["match"]
    for name, answer in expected["match"].items():
        found = asdict(twinbench.load_model(stored / "models" / name).match("How many rivers are above 9?"))
        assert found.pop("pattern") == answer.pop("pattern"), name
        assert found == pytest.approx(answer, abs=1e-4), name


def test_an_index_is_searched_and_updated(stored, expected):
    hits = twinbench.TableIndex(stored / "index").search(PAIR[0], 3)
    assert [asdict(hit) for hit in hits] == [pytest.approx(hit, abs=1e-5) for hit in expected["search"]]
    (stored / "tables" / "new.csv").write_text("rivers,size\nDanube,2.5\n")
    assert twinbench.update_index(stored / "tables", stored / "index").embedded == 1
    assert twinbench.TableIndex(stored / "index").search(PAIR[0], 1)[0].table == "new.csv"


def test_results_are_ranked_and_reported(stored, expected, cli):
    rows = [row for board in twinbench.load_boards(stored / "results") for row in board.rows]
    assert {row.label: row.metrics for row in rows} == expected["metrics"]
    status, _, errors = cli("report", "--out", stored / "results")
    assert status == 0
    assert "Passed over" not in errors
