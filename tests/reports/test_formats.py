import csv
import io
import shutil
import subprocess

import lxml.html
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.made_up_runs import HOSTILE, Maker, table_corpus
from twinbench.core.problems import one_line
from twinbench.reports.leaderboard import render_boards
from twinbench.reports.papers.tabsim import tabsim_sheets
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.escaping import LATEX_CHARACTERS
from twinbench.reports.tables.formats import to_csv, to_latex, to_markdown
from twinbench.reports.tables.sheet import Cell, Section, Sheet
from twinbench.reports.tables.wording import slug
from twinbench.results.boards import build_boards
from twinbench.results.standing import build_standings

awkward = st.text(alphabet="ab_*`[]()<>&|\\$~#!=+-@'\",; \n\t", min_size=1, max_size=12)


def sheet_of(*texts):
    rows = [[Cell(text), Cell("-1.5", -1.5)] for text in texts]
    return Sheet("s", "Title", ["Name", "Gain"], [Section("", rows)])


@given(awkward)
@example(HOSTILE)
def test_text_stays_text_in_markdown(text):
    page = lxml.html.fromstring(MarkdownIt("js-default", {"html": True}).render(to_markdown(sheet_of(text))))
    name, gain = page.xpath("//td")
    assert len(name) == 0
    assert name.text_content() == one_line(text).strip()
    assert gain.text == "-1.5"


@given(awkward)
@example("=1+1")
def test_a_spreadsheet_gets_no_formula_and_real_numbers(text):
    _, (name, gain) = csv.reader(io.StringIO(to_csv(sheet_of(text))))
    assert not name.lstrip().startswith(tuple("=+-@"))
    assert name in (one_line(text), f"'{one_line(text)}")
    assert gain == "-1.5"


@given(st.text(), st.text())
@example("a b", "a-b")
@example("A", "a")
def test_different_names_get_different_safe_file_names(first, second):
    assert set(slug(first)) <= set("abcdefghijklmnopqrstuvwxyz0123456789-")
    assert (slug(first) == slug(second)) == (first == second)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_latex_compiles_with_booktabs_alone_and_shows_text_as_text(tmp_path, hostile_runs, monkeypatch):
    pmc = Maker(tmp_path, table_corpus(), "pmc")
    monkeypatch.setattr("twinbench.reports.papers.quoted.FINGERPRINTS", {"pmc": pmc.dataset.fingerprint})
    runs = [pmc("tabsim", 4, "authors"), pmc("jaccard", 0, "authors")]
    everything = LATEX_CHARACTERS + "".join(map(chr, range(1, 0x180))) + "Жук😀"
    sheets = [
        *tabsim_sheets(BoardSet(build_boards(runs))),
        sheet_of("[1]", "*a", r"\input{x} a--b", *(everything[at : at + 20] for at in range(0, 520, 20))),
    ]
    boards = build_boards([*hostile_runs, *runs, pmc("tabsim", 1, "authors", caption=False)])
    body = render_boards([*boards, *build_standings(boards)], "latex") + "".join(map(to_latex, sheets))
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "all.tex").write_text(document, encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "all.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-2000:]
    assert r"\textbf{" in body
    assert r"\dagger" in body
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", "-raw", "all.pdf", "-"], cwd=tmp_path, text=True)
        for part in ("=1+1", "<script>alert(1)</script>", "5% &", r"\input{x} a--b", "(U+6771)"):
            assert part in text
