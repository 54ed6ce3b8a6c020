"""What release 0.1.0 stored from synthetic data still opens, and gives the answers that it gave then."""

import json
import shutil
import tarfile
from dataclasses import asdict
from pathlib import Path

import pytest

import twinbench

PAIR = [twinbench.Table.of([["rivers", "size"], [river, "2.5"]]) for river in ("Danube", "Po")]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("version-1")
    for name in ("version-1.tar.xz", "version-1-more.tar.xz"):
        with tarfile.open(Path(__file__).with_name(name)) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def stored(tmp_path, unpacked):
    return shutil.copytree(unpacked, tmp_path / "stored")


@pytest.fixture
def expected(stored):
    first, more = (
        json.loads((stored / f"{name}.json").read_text()) for name in ("expected", "expected-more")
    )
    return first | {"compare": first["compare"] | more["compare"], "indexes": more["search"]}


def hits(index, k=20):
    return [asdict(hit) for hit in twinbench.TableIndex(index).search(PAIR[0], k)]


def assert_still_found(index, old_hits):
    """With the same scores. `jaccard` now also finds tables that weren't among its 50 candidates then."""
    scores = {hit["table"]: hit["score"] for hit in hits(index, 40)}
    assert hits(index, 10) == approximately(old_hits[:10])
    assert [scores[hit["table"]] for hit in old_hits] == approximately(hit["score"] for hit in old_hits)


def approximately(expected):
    return [pytest.approx(hit, abs=1e-5) for hit in expected]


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
        found = asdict(model.compare(*PAIR))
        assert {key: found[key] for key in answer} == pytest.approx(answer, abs=1e-4), name


@pytest.mark.parametrize("name", ["hybrid", "lr", "rf"])
def test_a_model_that_would_find_all_foreign_tables_alike_refuses_them(stored, name):
    rivers, menu = [["Река", "Длина"], ["Волга", "3530"]], [["Блюдо", "Цена"], ["Борщ", "250"]]
    model = twinbench.load_model(stored / "models" / name)
    with pytest.raises(twinbench.UserError, match="Train it again"):
        model.compare(twinbench.Table.of(rivers), twinbench.Table.of(menu))


def test_pattern_models(stored, expected):
    assert expected["match"]
    for name, answer in expected["match"].items():
        found = asdict(twinbench.load_model(stored / "models" / name).match("How many rivers are above 9?"))
        assert found.pop("pattern") == answer.pop("pattern"), name
        assert {key: found[key] for key in answer} == pytest.approx(answer, abs=1e-4), name


def test_an_index_is_searched_and_updated(stored, expected):
    hits = twinbench.TableIndex(stored / "index").search(PAIR[0], 3)
    assert [asdict(hit) for hit in hits] == [pytest.approx(hit, abs=1e-5) for hit in expected["search"]]
    (stored / "tables" / "new.csv").write_text("rivers,size\nDanube,2.5\n")
    assert twinbench.update_index(stored / "tables", stored / "index").embedded == 1
    assert twinbench.TableIndex(stored / "index").search(PAIR[0], 1)[0].table == "new.csv"


@pytest.mark.parametrize("name", ["minilm", "reranking"])
def test_an_index_answers_as_it_did_without_being_written_to(stored, expected, name, minilm):
    index = stored / "indexes" / name
    before = {each: each.stat().st_mtime_ns for each in (index, *index.rglob("*"))}
    for each in before:
        each.chmod(each.stat().st_mode & 0o555)
    assert_still_found(index, expected["indexes"][name])
    assert ["copy.csv", "rivers0.csv"] in [group.tables for group in twinbench.TableIndex(index).groups()]
    assert before == {each: each.stat().st_mtime_ns for each in (index, *index.rglob("*"))}
    for each in before:
        each.chmod(each.stat().st_mode | 0o200)


@pytest.mark.parametrize(("name", "method"), [("minilm", "minilm"), ("reranking", "jaccard")])
def test_an_index_keeps_its_method_and_scores_through_updates(
    stored, expected, name, method, minilm, monkeypatch
):
    index = stored / "indexes" / name
    (stored / "lake" / "metals9.csv").unlink()
    old_catalogue = (index / "catalogue.sqlite").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr("twinbench.serving.index.building.checksums", lambda folder: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            twinbench.update_index(stored / "lake", index)
    assert (index / "catalogue.sqlite").read_bytes() == old_catalogue
    assert_still_found(index, expected["indexes"][name])
    report = twinbench.update_index(stored / "lake", index)
    assert (report.method, report.tables, report.embedded) == (method, 62, 0)
    scores = {hit["table"].replace("#Streams", "#1"): hit["score"] for hit in hits(index, 40)}
    assert all(
        scores[hit["table"]] == pytest.approx(hit["score"], abs=1e-5)
        for hit in expected["indexes"][name][:15]
    )
    assert len(list(index.glob("model-*"))) == len(list(index.glob("vectors-*"))) == 1


def test_its_old_vectors_are_not_needed(stored, expected):
    [file] = (stored / "index").glob("vectors-*/vectors.npy")
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert hits(stored / "index", 3) == approximately(expected["search"])


def test_results_are_ranked_and_reported(stored, expected, cli):
    rows = [row for board in twinbench.load_boards(stored / "results") for row in board.rows]
    assert {row.label: row.metrics for row in rows} == expected["metrics"]
    status, _, errors = cli("report", "--out", stored / "results")
    assert status == 0
    assert "Passed over" not in errors
