"""Publishing and submitting, in a made-up repository."""

import io
import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from support.made_up_runs import CORPUS_WORD, Maker, lake_corpus, pattern_corpus, table_corpus
from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.perturbations import split_name
from twinbench.reports.leaderboard import published_tables, render_boards, render_published, terminal_tables
from twinbench.reports.publish.__main__ import main
from twinbench.reports.publish.findings import TASK_PAGES
from twinbench.reports.publish.generated import BLOCKS, FIGURES, PAGE, PUBLISHED
from twinbench.reports.publish.submission import submit
from twinbench.reports.publish.suite import RunKey, maintainers_runs
from twinbench.reports.published import published_datasets, published_runs
from twinbench.reports.published.card import MethodCard, card_text, read_card
from twinbench.reports.published.drift import corpus_drift
from twinbench.reports.tables.marks import DESIGNED, READ_CAPTIONS
from twinbench.results.boards import build_boards
from twinbench.results.standing import build_standings
from twinbench.running.request import Request
from twinbench.suites import load_suite
from twinbench.tasks import get_task

MINE = "mine.py:Mine"
CARD = {"description": "Mine.", "trained_on": "Nothing", "code": "https://example.org/mine"}


@pytest.fixture
def pmc(tmp_path):
    return lambda out, corpus=None: Maker(tmp_path / out, corpus or table_corpus(), "pmc")


@pytest.fixture
def results(tmp_path, pmc):
    out = tmp_path / "results"
    pmc(out)("lr")
    Maker(out, pattern_corpus(), "wikisql")("majority")
    return out


@pytest.fixture
def repository(tmp_path, monkeypatch, no_drawing, results):
    """With `results` published."""
    root = tmp_path / "repository"
    for folder in (FIGURES, PUBLISHED, "docs/findings"):
        (root / folder).mkdir(parents=True)
    (root / PUBLISHED / "__init__.py").touch()
    (root / "docs/guide.md").write_text("![t-SNE](figures/wikisql-authors-tsne.png)")
    for file, names in BLOCKS.items():
        blocks = (f"Before {name}.\n<!-- generated:{name} -->\n<!-- /generated -->\n" for name in names)
        (root / file).write_text("".join(blocks))
    monkeypatch.chdir(root)
    monkeypatch.setattr("twinbench.reports.publish.submission.published_runs", published)
    assert main(["--from", str(results)]) == 0
    return root


@pytest.fixture
def submission(tmp_path, repository, pmc):
    pmc("theirs")(MINE, 3, record={"origin": "../home/mine.py"})
    pmc("theirs")("lr")
    submit(tmp_path / "mine", out=tmp_path / "theirs", **CARD)
    return tmp_path / "mine"


def published():
    return published_runs(folder=PUBLISHED)


def rows():
    return sorted((run.result.dataset.name, run.result.method.name, run.self_reported) for run in published())


def snapshot(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}


def text(file):
    return Path(file).read_text(encoding="utf-8")


def edit(file, change):
    record = json.loads(text(file))
    change(record)
    file.write_text(json.dumps(record), encoding="utf-8")


def test_only_current_records_of_built_in_methods_on_real_corpora_are_published(
    repository, results, pmc, capsys
):
    Maker(results, table_corpus(text="a"), "demo", synthetic=True)("lr")
    Maker(results, table_corpus(text="b"), "arxiv-dev")("lr")
    Maker(results, table_corpus(text="c"), "arxiv", argument="./arxiv")("lr")
    pmc(results)(MINE)
    pmc(results)("rf", record={"version": 0})
    pmc(results)("cosine", result={"protocol": 0})
    pmc(results)("lr", size=1, record={"swept": ("size",)})
    Maker(results, lake_corpus(), "ugen")("Theirs (quoted)", result={"source": "quoted"})
    assert main(["--from", str(results)]) == main(["--check"]) == 0
    assert capsys.readouterr().err.count("Passed over") == 4
    assert rows() == [
        ("pmc", "lr", False),
        ("ugen", "Theirs (quoted)", False),
        ("wikisql", "majority", False),
    ]
    assert published_datasets(PUBLISHED) == ["pmc", "ugen", "wikisql"]
    assert not any(CORPUS_WORD.encode() in content for content in snapshot(repository).values())


def test_the_readme_has_the_top_three_and_the_papers_method(repository, results, pmc):
    for skill, method in enumerate(("constant", "tabsim", "cosine", "jaccard", "tfidf", "sketch")):
        pmc(results)(method, 0.5 * skill)
    pmc(results)("lr", -1)
    main(["--from", str(results)])
    cells = [line.split(" | ") for line in text("README.md").splitlines() if line.startswith("| ")][2:]
    assert [(rank[0], name.replace(READ_CAPTIONS, "")) for _, rank, name, *_ in cells] == [
        ("1", f"sketch{DESIGNED}"),
        ("2", "tfidf"),
        ("3", "jaccard"),
        ("5", f"tabsim{DESIGNED} (the TabSim paper)"),
        ("1", "majority"),
    ]
    assert f"{DESIGNED} Designed with knowledge" in text("README.md")


def test_the_findings_have_the_standings_and_a_page_for_each_task(repository, results, pmc):
    pmc(results)("rf", split="random")
    pmc(results)("lr", size=2)
    plain = pmc(results)("lr")
    main(["--from", str(results)])
    overview, page = text("docs/findings/results.md"), TASK_PAGES / "tables.md"
    assert overview.startswith("Before tasks.\n")
    assert f"lr (F1 {100 * plain.metrics['f1']:.1f}) is the only method on pmc." in overview
    assert "(boards/tables.md): `pmc`" in overview
    fair, _, leaking = text(page).partition("## Boards that leak")
    assert "| lr (size=2) | lr |" in fair.partition("## Variants")[2]
    assert "| rf" in leaking
    assert "| rf" not in fair.partition("## Variants")[0] + overview
    links = re.findall(r"\]\((.+?)\)", text(page))
    assert "../../figures/pmc-disjoint-roc.png" in links
    assert all((page.parent / link).is_file() for link in links)


def perturbed(out, corpus="pmc", base=None):
    """A maker of runs under `few-rows`."""
    maker = Maker(out, table_corpus(text="few rows"), f"{corpus}+few-rows", argument=corpus)
    facts = {"perturbation": "few-rows", "base_fingerprint": base or table_corpus().fingerprint}
    maker.dataset = maker.dataset.model_copy(update=facts)
    return maker


def test_a_perturbed_board_gets_no_table_or_figure_of_its_own(repository, tmp_path):
    perturbed(tmp_path / "more")("lr", 1)
    assert main(["--add", str(tmp_path / "more")]) == main(["--check"]) == 0
    assert ("pmc+few-rows", "lr", False) in rows()
    assert not list(FIGURES.glob("*few-rows*"))
    assert not list(PAGE.parent.glob("tables/*few-rows*"))
    assert "few-rows" not in text(TASK_PAGES / "tables.md")
    assert "| lr" in text("docs/findings/results.md").partition("Before robustness")[2]
    assert "(../figures/robustness-tables.png)" in text("docs/findings/results.md")


@pytest.mark.parametrize(
    ("fault", "corpus", "base", "result"),
    [
        ("no unchanged board of arxiv", "arxiv", None, {}),
        ("items aren't those", "pmc", "other", {}),
        ("items aren't those", "pmc", None, {"folds_digest": "other"}),
    ],
)
def test_a_perturbed_record_must_match_its_unchanged_board(
    repository, tmp_path, capsys, fault, corpus, base, result
):
    perturbed(tmp_path / "more", corpus, base)("lr", result=result)
    assert main(["--add", str(tmp_path / "more")]) == 2
    assert fault in capsys.readouterr().err


def test_pruning_leaves_what_the_suite_makes_and_the_submissions(
    repository, submission, results, pmc, monkeypatch
):
    pmc(results)("lr", seed=1)
    pmc(results)("lr", size=2)
    pmc(results)("rf")
    perturbed(results)("lr")
    suite = [Request("lr", "pmc", "disjoint"), Request("lr", "pmc", perturbation="few-rows")]
    monkeypatch.setattr("twinbench.reports.publish.adoption.load_suite", lambda name: suite)
    assert (
        main(["--add", str(submission)]) == main(["--add", str(results), "--prune"]) == main(["--check"]) == 0
    )
    assert rows() == [("pmc", "lr", False), ("pmc", MINE, True), ("pmc+few-rows", "lr", False)]


def test_only_the_figures_that_are_shown_are_kept(repository, results, pmc):
    pmc(results)("rf", split="random")
    main(["--from", str(results)])
    shutil.rmtree(results)
    assert main([]) == 0
    names = {file.stem for file in FIGURES.glob("*.pdf")}
    assert names == {
        "pmc-disjoint-roc",
        "pmc-disjoint-latency",
        *(
            f"wikisql-authors-{name}"
            for name in ("tsne", "latency", "risk-coverage", "beta-accuracy", "beta-rejected")
        ),
    }
    assert all(f"../figures/{name}.pdf" in text(PAGE) for name in names)
    assert "F1: low" in text(PAGE.parent / "tables/pmc-random.csv")


@pytest.mark.parametrize(
    "file",
    [
        PAGE,
        *BLOCKS,
        TASK_PAGES / "patterns.md",
        PUBLISHED / "sheets.json",
        PAGE.parent / "tables/wikisql-authors.tex",
    ],
)
def test_the_check_needs_the_records_alone_and_finds_an_edit(repository, results, capsys, file):
    shutil.rmtree(results)
    assert main(["--check"]) == 0
    file.write_text(text(file).replace("majority", "mine").replace("None is", "One is"), encoding="utf-8")
    before = snapshot(repository)
    assert main(["--check"]) == 1
    assert str(file) in capsys.readouterr().err
    assert snapshot(repository) == before
    assert main([]) == main(["--check"]) == 0


@pytest.mark.parametrize("what", ["version", "protocol"])
def test_the_check_fails_when_a_record_is_behind(repository, monkeypatch, capsys, what):
    owner = registry.methods().load("lr") if what == "version" else type(get_task("tables"))
    monkeypatch.setattr(owner, what, getattr(owner, what) + 1)
    assert main([]) == 0
    assert main(["--check"]) == 1
    assert what in capsys.readouterr().err


def test_the_check_of_the_corpora_finds_another_fingerprint_or_other_folds(repository, monkeypatch, capsys):
    from twinbench.running.corpora import LoadedDataset

    corpora = {"pmc": table_corpus(), "wikisql": pattern_corpus("changed")}

    def load(name):
        task = get_task(corpora[name].task)
        return LoadedDataset(name, (), None, task, task.canonical(corpora[name]))

    monkeypatch.setattr("twinbench.running.corpora.load_dataset", load)
    assert main(["--check", "--corpora"]) == 1
    said = capsys.readouterr().err
    assert "wikisql now has the fingerprint" in said
    assert "split of pmc now has other folds" in said  # a made-up run has a made-up digest


def test_publishing_again_drops_old_records_and_files_but_no_other_picture(repository, tmp_path):
    (FIGURES / "screenshot.png").touch()
    Maker(tmp_path / "new", table_corpus(), "arxiv")("rf")
    main(["--from", str(tmp_path / "new")])
    assert rows() == [("arxiv", "rf", False)]
    assert not list(Path("docs").rglob("pmc*"))
    assert [page.name for page in TASK_PAGES.iterdir()] == ["tables.md"]
    assert (FIGURES / "screenshot.png").exists()


def test_adding_results_replaces_their_rows_and_keeps_the_others(repository, tmp_path, pmc, no_drawing):
    newer = pmc("more")("lr", 4, seed=1)
    pmc("more")("rf")
    pmc("more", table_corpus(text="another copy"))("cosine")
    no_drawing.clear()
    assert main(["--add", str(tmp_path / "more")]) == 0
    assert not any("wikisql" in name for name in no_drawing)
    assert main(["--check"]) == 0
    assert rows() == [("pmc", "lr", False), ("pmc", "rf", False), ("wikisql", "majority", False)]
    assert published()[0].result.id == newer.result.id


def test_adding_other_methods_leaves_a_figure_of_predictions_as_it_is(repository, tmp_path):
    figure = FIGURES / "wikisql-authors-tsne.png"
    before = figure.read_bytes()
    Maker(tmp_path / "more", pattern_corpus(), "wikisql")("random")
    assert main(["--add", str(tmp_path / "more")]) == 0
    assert figure.read_bytes() == before
    assert main(["--add", str(tmp_path / "more"), "--redraw"]) == 0
    assert figure.read_bytes() != before


def test_a_mistake_changes_nothing(repository, results, capsys):
    before = snapshot(repository)
    assert main(["--from", "misspelt"]) == main(["--add", "misspelt"]) == 2
    assert snapshot(repository) == before
    page = Path("docs/findings/results.md")
    page.write_text(text(page).replace("<!-- /generated -->", "", 1), encoding="utf-8")
    before = snapshot(repository)
    assert main(["--from", str(results)]) == 2
    assert "generated:tasks" in capsys.readouterr().err
    assert snapshot(repository) == before


def test_a_submission_is_self_reported_until_it_is_rerun(repository, submission, results, tmp_path, pmc):
    assert read_card(submission / "card.toml")[MINE].commands == (
        f"twinbench run --method {MINE} --dataset pmc --split disjoint",
    )
    assert not any(
        word in content
        for content in snapshot(submission).values()
        for word in (b"home", CORPUS_WORD.encode())
    )
    assert main(["--add", str(submission)]) == main(["--from", str(results)]) == main(["--check"]) == 0
    assert rows() == [("pmc", "lr", False), ("pmc", MINE, True), ("wikisql", "majority", False)]
    assert "self-reported" in text("README.md")
    assert f'href="{CARD["code"]}"' in text(PAGE)
    pmc("rerun")(MINE, 2)
    assert (
        main(["--add", str(tmp_path / "rerun")]) == main(["--from", str(results)]) == main(["--check"]) == 0
    )
    assert ("pmc", MINE, False) in rows()
    assert len(rows()) == 3
    assert "rerun here" in text("README.md")
    assert "self-reported" not in text("README.md")


FAULTS = {
    "its counts give": lambda record: record["metrics"].update(f1=0.999),
    "its auc": lambda record: record["metrics"].update(auc=0.5),
    "fingerprint": lambda record: record["dataset"].update(fingerprint="other"),
    "folds aren't those": lambda record: record.update(folds_digest="other"),
    "protocol": lambda record: record.update(protocol=0),
    "random split is published": lambda record: record.update(split="random"),
    "built-in corpus": lambda record: record["dataset"].update(name="../elsewhere"),
    "sweep": lambda record: record["method"].update(swept=["size"], config={"size": 1}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_record_is_refused_and_fails_the_check(repository, submission, capsys, fault):
    main(["--add", str(submission)])
    edit(next(submission.glob("reported/*/*.json")), FAULTS[fault])
    before = snapshot(repository)
    assert main(["--add", str(submission)]) == 2
    assert fault in capsys.readouterr().err
    assert snapshot(repository) == before
    edit(next(PUBLISHED.glob("submitted/mine/reported/*/*.json")), FAULTS[fault])
    assert main(["--check"]) == 1
    assert fault in capsys.readouterr().err


def test_a_submission_displaces_nobody_elses_row(repository, submission, tmp_path, capsys):
    submit(tmp_path / "baseline", out=tmp_path / "theirs", method="lr", **CARD)
    main(["--add", str(submission)])
    for other in (tmp_path / "baseline", shutil.copytree(submission, tmp_path / "namesake")):
        assert main(["--add", str(other)]) == 2
        assert "already published" in capsys.readouterr().err


def test_submitting_again_keeps_the_card_and_every_other_file(repository, tmp_path, pmc, monkeypatch, capsys):
    pmc("theirs")(MINE)
    work = tmp_path / "work"
    (work / "reported").mkdir(parents=True)
    for name in ("mine.py", "reported/notes.json"):
        (work / name).write_text("mine")
    with monkeypatch.context() as within:
        references = published()
        within.setattr("twinbench.reports.publish.submission.published_runs", lambda: references)
        within.chdir(work)
        assert submit(".", out="../theirs", description="Mine.").blanks == ["trained_on", "code"]
    assert main(["--add", str(work)]) == 2
    assert "lacks trained_on, code" in capsys.readouterr().err
    card = work / "card.toml"
    card.write_text(text(card).replace('trained_on = ""', 'trained_on = "Nothing"'), encoding="utf-8")
    pmc("theirs")(MINE, seed=1)
    again = submit(work, out=tmp_path / "theirs", code="https://example.org")
    assert (again.blanks, len(again.records)) == ([], 2)
    assert text(work / "mine.py") == text(work / "reported/notes.json") == "mine"
    card.write_text("somebody = 'else'")
    with pytest.raises(UserError, match="isn't a submission's card"):
        submit(work, out=tmp_path / "theirs")
    assert text(card) == "somebody = 'else'"


def test_there_is_nothing_to_submit_from_a_folder_dataset_or_a_sweep(repository, tmp_path, pmc):
    Maker(tmp_path / "own", table_corpus())(MINE)
    pmc("swept")(MINE, size=1, record={"swept": ("size",)})
    for out, said in (("own", "nothing to submit"), ("swept", "tuned on test")):
        with pytest.raises(UserError, match=said):
            submit(tmp_path / "to", out=tmp_path / out)
    assert not (tmp_path / "to").exists()


@settings(max_examples=25, derandomize=True)
@given(st.text(), st.text())
def test_any_text_survives_a_card(tmp_path_factory, name, words):
    file, cards = (
        tmp_path_factory.getbasetemp() / "card.toml",
        {name: MethodCard(description=words, commands=(words,))},
    )
    file.write_text(card_text(cards), encoding="utf-8")
    assert read_card(file) == cards


def test_another_copy_of_a_corpus_is_explained(repository, tmp_path, pmc):
    def line(corpus, name="pmc", **card):
        return corpus_drift(Maker(tmp_path, corpus, name, **card).dataset, PUBLISHED)

    assert line(table_corpus()) is None
    assert "tables 133 here, 140 there; pairs 114 here, 120 there" in line(table_corpus(19))
    assert "every count is the same" in line(table_corpus(text="retyped"))
    assert line(table_corpus(19), source="My folder") is line(table_corpus(19), "arxiv") is None


def test_one_corpus_is_read_without_the_others(repository):
    next(PUBLISHED.glob("records/wikisql/*")).write_text("{")
    assert [run.result.dataset.name for run in published_runs("pmc", PUBLISHED)] == ["pmc"]


@pytest.mark.parametrize("overall", [False, True])
def test_the_shipped_sheets_print_as_the_records_do(repository, results, tmp_path, pmc, overall):
    def printed(tables):
        console = Console(width=100, file=io.StringIO(), force_terminal=True)
        console.print(*tables)
        return console.file.getvalue()

    for each in ({"seed": 1}, {"size": 2}, {"split": "random", "contended": True}):
        pmc(results)("lr", **each)
    Maker(results, table_corpus(text="a"), "arxiv")("lr")
    main(["--from", str(results)])
    first = [pmc("own")(MINE), Maker(tmp_path / "own", lake_corpus(), "folder")("bm25")]
    of_a_copy = Maker(tmp_path / "copy", lake_corpus(), "copy")("tfidf")
    for own in ([], first, [*first, of_a_copy]):
        boards = build_boards([*own, *published()])
        shown = build_standings(boards) if overall else boards
        assert printed(published_tables(own, overall, PUBLISHED)) == printed(terminal_tables(shown))
        for form in ("json", "csv", "markdown", "latex"):
            assert render_published(own, overall, form, PUBLISHED) == render_boards(shown, form)


@pytest.mark.parametrize(("shift", "status"), [(1e-13, 0), (1e-4, 1)])
def test_the_shipped_rows_are_stale_only_past_a_processors_rounding(repository, shift, status):
    file = PUBLISHED / "rows.json"
    file.write_text(json.dumps(json.loads(file.read_text(), parse_float=lambda text: float(text) + shift)))
    assert main(["--check"]) == status


def test_the_published_records_are_those_that_the_full_suite_makes():
    results = [run.result for run in maintainers_runs(published_runs())]
    # A perturbation that changes no table of a corpus has no run of its own.
    idle = {
        (split_name(each.dataset.name)[0], name) for each in results for name in each.dataset.unchanged_by
    }
    requests = [each for each in load_suite("full") if (each.dataset, each.perturbation) not in idle]
    assert sorted(map(RunKey.of_result, results)) == sorted(map(RunKey.of_request, requests))
