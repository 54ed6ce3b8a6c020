from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.metrics import roc_auc_score, roc_curve

from support.made_up_runs import CORPUS_WORD, HOSTILE
from twinbench.methods import ENTRIES
from twinbench.reports.figures import comparison_figures, run_figures
from twinbench.reports.figures.latency import pareto_front
from twinbench.reports.figures.palette import look
from twinbench.reports.figures.series import drawn_rows
from twinbench.reports.figures.style import house_style, panels, plain
from twinbench.results.boards import build_boards


def texts(artist):
    return [each.get_text() for each in artist.findobj(Text)]


@pytest.fixture(scope="module")
def compared(hostile_runs):
    return [comparison_figures(board) for board in build_boards(hostile_runs)]


def test_the_roc_curve_is_that_of_the_predictions(make):
    run = make("lr", 1)
    figure = run_figures(run)["roc"]
    false_rate, true_rate = figure.axes[0].lines[-1].get_data()
    folds = [(fold["label"], fold["score"]) for _, fold in run.predictions().groupby("fold")]
    curves = [roc_curve(*fold, drop_intermediate=False)[:2] for fold in folds]
    expected = np.mean([np.interp(false_rate[1:], *curve) for curve in curves], axis=0)
    assert true_rate[1:] == pytest.approx(expected, abs=1e-6)
    assert f"lr (AUC {np.mean([roc_auc_score(*fold) for fold in folds]):.3f})" in texts(figure)


@pytest.mark.parametrize(("place", "part"), [(0, "dev"), (1, "test")])
def test_the_beta_and_risk_curves_are_those_of_the_predictions(make_patterns, place, part):
    run = make_patterns("sps", 1)
    figures = run_figures(run)
    rows = run.predictions().query("part == @part").sort_values("distance")
    betas, of_accepted = figures["beta-accuracy"].axes[place].lines[0].get_data()
    taken = [rows["distance"] < beta for beta in betas]

    def drawn(name, panel):
        return figures[name].axes[panel].lines[0].get_ydata() / 100

    def close(values):
        return pytest.approx(list(values), abs=1e-5, nan_ok=True)

    assert of_accepted / 100 == close(rows["correct"][each].mean() for each in taken)
    assert drawn("beta-accuracy", 2 + place) == close((rows["correct"] & each).mean() for each in taken)
    assert drawn("beta-rejected", place) == close((~each).mean() for each in taken)
    assert drawn("beta-rejected", 2 + place) == close((rows["reachable"] & ~each).mean() for each in taken)
    assert drawn("risk-coverage", place)[[24, 99]] == close(1 - rows["correct"][:n].mean() for n in (12, 48))


def test_a_baseline_is_level_beside_other_methods(make_patterns):
    baseline = make_patterns("embeddings", -1)
    [board] = build_boards([make_patterns("sps", 3), baseline])
    test_panel = comparison_figures(board)["beta-accuracy"].axes[1]
    assert set(test_panel.lines[1].get_ydata()) == {100 * baseline.metrics["accuracy_all"]}


@pytest.mark.parametrize(
    ("methods", "regions"),
    [
        (["tabsim", "lr", "cosine"], ["100", "010", "110", "001", "101", "011", "111"]),
        (["tabsim", "lr"], ["10", "01", "11"]),
    ],
)
def test_venn_counts_are_those_of_the_predictions(make, methods, regions):
    runs = [make(method, 1) for method in methods]
    figure = comparison_figures(build_boards(runs)[0])["venn"]
    labels = runs[0].predictions()["label"].to_numpy()
    wrong = np.array([run.predictions()["fixed_predicted"] != labels for run in runs]).T
    for axes, label, title in zip(figure.axes, (1, 0), ("False negatives", "False positives"), strict=True):
        codes = ["".join(str(int(each)) for each in pair) for pair in wrong[labels == label]]
        counts = [each.get_text() for each in axes.texts if each.get_text().isdigit()]
        assert counts == [str(codes.count(region)) for region in regions]
        assert axes.get_title(loc="center") == title


def test_methods_without_errors_and_published_rows_can_be_compared(make):
    perfect = [make(method, 100) for method in ("a", "b")]
    assert texts(comparison_figures(build_boards(perfect)[0])["venn"].axes[0]).count("0") == 3
    published = [replace(run, path=run.path / "nowhere", published=True) for run in perfect]
    assert set(comparison_figures(build_boards(published)[0])) == {"roc", "latency", "thresholds"}


def test_the_pareto_front_leaves_out_the_dominated_and_the_contended(make):
    runs = [
        make("quick", 1, ms=1),
        make("dominated", 0, ms=2),
        make("good", 4, ms=3),
        make("contended", 100, ms=0.1, contended=True),
    ]
    [board] = build_boards(runs)
    assert [row.label for row in pareto_front(board, board.rows)] == ["quick", "good"]
    assert "contended*" in texts(comparison_figures(board)["latency"])


def test_a_long_board_shows_each_method_at_its_defaults_not_its_best(make):
    [board] = build_boards([make("lr", 0), *(make("lr", 3, size=size) for size in range(13))])
    assert [row.label for row in drawn_rows(board)] == ["lr"]


def test_shared_figures_hold_no_corpus_text(compared):
    assert [set(figures) for figures in compared] == [
        {"roc", "latency", "venn", "thresholds"},
        {"beta-accuracy", "beta-rejected", "risk-coverage", "latency"},
    ]
    for figure in (figure for figures in compared for figure in figures.values()):
        assert CORPUS_WORD not in " ".join(texts(figure))


def test_a_method_keeps_its_colour_across_figures(compared):
    for name in ("roc", "latency", "thresholds"):
        colours = {line.get_color() for line in compared[0][name].axes[0].lines}
        assert {look(method).colour for method in ("tabsim", "lr", "cosine", HOSTILE)} <= colours


@pytest.mark.parametrize("task", ["tables", "patterns"])
def test_built_in_methods_differ_in_colour_and_in_marker(task):
    looks = [look(entry.name) for entry in ENTRIES if entry.task == task]
    assert len({each.colour for each in looks}) == len({each.marker for each in looks}) == len(looks)


def test_dollars_are_not_read_as_mathematics():
    with house_style():
        _, [[axes]] = panels(1, 1, 2, 2)
        with pytest.raises(ValueError, match=r"x\^"):
            axes.text(0, 0, "$x^$").get_window_extent()
        assert axes.text(0, 0, plain(r"$x^$ \$ $")).get_window_extent().width > 0
