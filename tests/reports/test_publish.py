import json
import shutil
from pathlib import Path

import pytest

from support.made_up_runs import CORPUS_WORD, Maker, pattern_corpus, table_corpus
from twinbench.reports.publish.__main__ import main, published_runs
from twinbench.reports.publish.generated import BLOCKS, FIGURES, PAGE, RECORDS


@pytest.fixture
def repository(tmp_path, monkeypatch, no_drawing):
    root = tmp_path / "repository"
    (root / FIGURES).mkdir(parents=True)
    (root / "reports").mkdir()
    (root / "reports/publish.py").touch()
    for file, names in BLOCKS.items():
        blocks = (f"Before {name}.\n<!-- generated:{name} -->\n<!-- /generated -->\n" for name in names)
        (root / file).write_text("".join(blocks))
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def results(tmp_path):
    out = tmp_path / "results"
    Maker(out, table_corpus(), "pmc")("lr", split="authors")
    Maker(out, pattern_corpus(), "wikisql")("majority")
    return out


def snapshot(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}


def test_only_records_of_real_built_in_corpora_are_published(repository, results):
    Maker(results, table_corpus(text="a"), "demo", synthetic=True)("lr")
    Maker(results, table_corpus(text="b"), "arxiv-dev")("lr")
    Maker(results, table_corpus(text="c"), "arxiv", argument="./arxiv")("lr")
    assert main(["--from", str(results)]) == 0
    runs = published_runs(RECORDS)
    assert [(run.result.dataset.name, run.published) for run in runs] == [("pmc", True), ("wikisql", True)]
    assert not any(CORPUS_WORD.encode() in content for content in snapshot(repository).values())
    assert (FIGURES / "wikisql-authors-tsne.png").exists()
    assert not (FIGURES / "wikisql-authors-questions.png").exists()
    assert "../figures/wikisql-authors-tsne.png" in PAGE.read_text(encoding="utf-8")
    readme = Path("README.md").read_text(encoding="utf-8")
    assert readme.startswith("Before headline.\n")
    assert f"| lr | **{100 * runs[0].metrics['f1']:.1f}** | – | – | – |" in readme
    assert "| majority |" in readme


@pytest.mark.parametrize("file", [PAGE, *BLOCKS])
def test_the_check_needs_the_records_alone_and_finds_an_edit(repository, results, capsys, file):
    main(["--from", str(results)])
    shutil.rmtree(results)
    assert main(["--check"]) == 0
    file.write_text(file.read_text(encoding="utf-8").replace("majority", "mine"), encoding="utf-8")
    before = snapshot(repository)
    assert main(["--check"]) == 1
    assert str(file) in capsys.readouterr().err
    assert snapshot(repository) == before
    assert main([]) == main(["--check"]) == 0


def test_the_check_finds_a_changed_record(repository, results):
    main(["--from", str(results)])
    file = next(RECORDS.glob("pmc*"))
    record = json.loads(file.read_text(encoding="utf-8"))
    record["metrics"]["f1"] = 0.999
    file.write_text(json.dumps(record), encoding="utf-8")
    assert main(["--check"]) == 1


def test_publishing_again_drops_old_records_and_figures_but_no_other_picture(repository, results, tmp_path):
    (FIGURES / "screenshot.png").touch()
    main(["--from", str(results)])
    Maker(tmp_path / "new", table_corpus(), "arxiv")("rf")
    main(["--from", str(tmp_path / "new")])
    assert [file.name for file in RECORDS.iterdir()] == ["arxiv-disjoint-rf-seed0.json"]
    assert not list(FIGURES.glob("pmc*"))
    assert (FIGURES / "screenshot.png").exists()


def test_a_mistake_changes_nothing(repository, results, capsys):
    main(["--from", str(results)])
    before = snapshot(repository)
    assert main(["--from", "misspelt"]) == 2
    assert snapshot(repository) == before
    page = Path("docs/findings/results.md")
    page.write_text(page.read_text(encoding="utf-8").replace("<!-- /generated -->", "", 1), encoding="utf-8")
    before = snapshot(repository)
    assert main(["--from", str(results)]) == 2
    assert "generated:boards" in capsys.readouterr().err
    assert snapshot(repository) == before
