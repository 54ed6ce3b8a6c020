import csv
import io
import subprocess
import sys
from dataclasses import replace

import pytest
from rich.console import Console

from support.made_up_runs import HOSTILE, Maker, table_corpus
from twinbench.core.errors import UserError
from twinbench.reports.leaderboard import render_boards, terminal_tables
from twinbench.reports.tables.board_set import BoardSet
from twinbench.results.boards import build_boards


def printed(runs):
    console = Console(width=80, file=io.StringIO())
    console.print(*terminal_tables(build_boards(runs)))
    return console.file.getvalue()


def test_csv_has_each_row_with_its_exact_figures(hostile_runs):
    boards = build_boards(hostile_runs)
    records = list(csv.DictReader(io.StringIO(render_boards(boards, "csv"))))
    best = boards[0].rows[0]
    assert len(records) == 6
    assert float(records[0]["f1"]) == best.metrics["f1"]
    assert (float(records[0]["f1_low"]), float(records[0]["f1_high"])) == best.intervals["f1"]
    assert float(records[0]["f1_sd"]) == best.spread["f1"]
    assert records[0]["command"] == best.command
    assert records[3]["method"] == records[3]["dataset"] == f"'{HOSTILE}"
    assert records[-1]["f1"] == ""


def test_the_terminal_cuts_no_figure_at_80_columns(make):
    runs = [make("google-fusion", seed=seed, ms=0.0123, train_size="disjoint", rows=15) for seed in (0, 1)]
    [row] = build_boards(runs)[0].rows
    text = printed(runs)
    low, high = row.intervals["f1"]
    assert (
        f"{100 * row.metrics['f1']:.1f} ({100 * low:.1f}–{100 * high:.1f}) ±{100 * row.spread['f1']:.1f}"
        in text
    )
    assert "0.012" in text
    assert "…" not in text


def test_the_terminal_obeys_neither_markup_nor_escapes(make):
    text = printed([make("[red]a[/b]\x1b[2J")])
    assert "[red]a[/b]" in text
    assert "\x1b" not in text


def test_published_rows_are_marked_only_among_a_users(make):
    published = replace(make("lr"), published=True)
    assert "published" not in printed([published])
    assert "lr [published]" in printed([published, make("rf")])


def test_a_latency_that_is_not_comparable_is_marked_and_never_best(make):
    runs = [make("a", ms=1, contended=True), make("b", ms=2, cpu="B"), make("c", ms=3), make("d", ms=4)]
    text = render_boards(build_boards(runs), "markdown")
    assert "| 1.00\\* |" in text
    assert "| 2.00‡ |" in text
    assert "| **3.00** |" in text


def test_namesakes_get_titles_and_files_of_their_own(tmp_path, make):
    other = Maker(tmp_path, table_corpus(text="other"))
    board_set = BoardSet(build_boards([make("lr"), other("lr")]))
    assert len({board_set.title(board) for board in board_set.boards}) == 2
    assert len({board_set.slug(board) for board in board_set.boards}) == 2


def test_an_unknown_format_is_refused():
    with pytest.raises(UserError, match="markdown"):
        render_boards([], "md")


def test_text_and_published_records_need_no_matplotlib():
    modules = "twinbench.reports.leaderboard, twinbench.reports.publish"
    code = f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
