import json
import shlex

import lxml.html
import pytest

from support.made_up_runs import HOSTILE
from twinbench.core.errors import UserError
from twinbench.reports.report import write_report
from twinbench.results.store import read_runs


def methods_shown(report):
    return {name.text_content() for name in lxml.html.parse(report.index).xpath("//th[@scope='row']")}


def test_every_link_leads_to_a_file_or_an_anchor(report):
    page = lxml.html.fromstring(report.index.read_text(encoding="utf-8"))
    ids = page.xpath("//@id")
    links = set(page.xpath("//@href | //@src")) - {"data:,"}
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if link.startswith("#")} <= set(ids)
    files = {report.index.parent / link for link in links if not link.startswith("#")}
    assert files == {file for file in report.index.parent.glob("*/**/*") if file.is_file()}


def test_each_figure_is_a_pdf_and_a_png(report):
    figures = report.index.parent / "figures"
    names = {file.stem for file in figures.iterdir()}
    assert {name.split("-authors-")[-1].split("-disjoint-")[-1] for name in names} == {
        *("roc", "venn", "thresholds", "latency"),
        *("beta-accuracy", "beta-rejected", "risk-coverage", "tsne", "questions"),
    }
    for name in names:
        assert (figures / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (figures / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_awkward_text_stays_text_in_the_page(report):
    assert "<script>alert" not in report.index.read_text(encoding="utf-8")
    assert HOSTILE in methods_shown(report)


def test_what_is_left_out_comes_with_its_command(report):
    commands = {each.item: shlex.split(each.command) for each in report.missing}
    assert commands["Table I, pmc"] == [
        *("twinbench", "run", "--method", "tabsim-l,tabsim-c,tabsim", "--dataset", "pmc"),
        *("--split", "authors", "--out", str(report.index.parent.parent)),
    ]
    assert not (report.index.parent / "tables/table-1.md").exists()
    assert not report.problems


def without(file, *keys):
    def damage(folder):
        content = inner = json.loads((folder / file).read_text(encoding="utf-8"))
        for key in keys[:-1]:
            inner = inner[key]
        del inner[keys[-1]]
        (folder / file).write_text(json.dumps(content), encoding="utf-8")

    return pytest.param(damage, file, id=".".join(map(str, keys)))


def cut(file):
    return pytest.param(lambda folder: (folder / file).write_bytes(b"{"), file, id=f"cut {file}")


def lost(file):
    return pytest.param(lambda folder: (folder / file).unlink(), file, id=f"lost {file}")


FILES = ("result.json", "predictions.parquet", "examples.json")
TABLE_DAMAGE = [
    *map(cut, FILES),
    *map(lost, FILES),
    without("result.json", "metrics", "f1"),
    without("result.json", "metrics", "auc"),
    without("result.json", "curves", "roc"),
    without("result.json", "curves", "roc", "tpr", 0),
    without("result.json", "groups", "counts", "tp"),
    without("result.json", "groups", "counts", "queries"),
    without("result.json", "details", "shuffle", "max_change"),
    without("result.json", "dataset", "audit", "splits"),
    without("examples.json", "errors", 0, "query", "rows"),
]
PATTERN_DAMAGE = [
    without("result.json", "metrics", "dev_accuracy_all"),
    without("result.json", "curves", "risk_dev"),
    without("examples.json", "vectors", "values", 0),
]


def check_passed_over(make, damage, file):
    make("sound")
    damaged = make("damaged", 0)
    damage(damaged.path)
    runs, problems = read_runs(make.out)
    report = write_report(runs, make.out / "report", problems)
    [problem] = report.problems
    assert str(damaged.path / file) in problem
    assert problem in lxml.html.parse(report.index).getroot().text_content()
    assert methods_shown(report) == {"sound"}


@pytest.mark.parametrize(("damage", "file"), TABLE_DAMAGE)
def test_a_damaged_table_run_is_named_and_passed_over(make, no_drawing, damage, file):
    check_passed_over(make, damage, file)


@pytest.mark.parametrize(("damage", "file"), PATTERN_DAMAGE)
def test_a_damaged_pattern_run_is_named_and_passed_over(make_patterns, no_drawing, damage, file):
    check_passed_over(make_patterns, damage, file)


def test_a_report_is_replaced_whole_or_not_at_all(tmp_path, make, no_drawing, monkeypatch):
    folder = tmp_path / "report"
    write_report([make("old")], folder)
    report = write_report([make("new")], folder)
    assert [file.name for file in folder.glob("trec/*/*.run")] == ["new-seed0.run"]
    monkeypatch.setattr("twinbench.reports.report.render_page", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_report([make("newer")], folder)
    assert methods_shown(report) == {"new"}


def test_someone_elses_folder_is_not_replaced(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(UserError, match="isn't a twinbench report"):
        write_report([], tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_no_runs_give_a_page_that_says_so(tmp_path):
    assert "no results yet" in write_report([], tmp_path / "report").index.read_text(encoding="utf-8")


@pytest.mark.parametrize("venn", [["lr"], ["lr", "lr"], ["a", "b", "c", "d"]])
def test_a_venn_diagram_takes_two_or_three_methods(tmp_path, venn):
    with pytest.raises(UserError, match="two or three"):
        write_report([], tmp_path / "report", venn=venn)


def test_a_board_is_marked_only_if_its_split_leaks(tmp_path, make, no_drawing):
    runs = [make("lr", split=split) for split in ("disjoint", "authors", "random")]
    page = lxml.html.parse(write_report(runs, tmp_path / "report").index)
    # The made-up corpus ships folds that share no table.
    marked = [title.text.strip() for title in page.xpath("//*[span[@class='tag' and text()='leaks']]")]
    assert marked == ["ports, random split"] * 2  # in the overview, and on the board
    seen = make.dataset.audit["splits"]["random"]["test_tables_seen"]
    assert f"Test tables seen in training: {seen:.1%}." in page.getroot().text_content()
