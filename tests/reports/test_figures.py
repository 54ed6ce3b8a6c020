from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.metrics import roc_auc_score, roc_curve

from support.made_up_runs import CORPUS_WORD, HOSTILE, Maker, lake_corpus
from twinbench.methods import ENTRIES
from twinbench.reports.artifacts import comparison_plots, run_plots, write_board_artifacts
from twinbench.reports.figures.bins import by_bin
from twinbench.reports.figures.cost import board_points, pareto_front
from twinbench.reports.figures.palette import BUILT_IN, look
from twinbench.reports.figures.series import drawn_rows, series_of
from twinbench.reports.figures.style import house_style, panels, plain
from twinbench.reports.published import published_runs
from twinbench.results.boards import build_boards


def texts(artist):
    return [each.get_text() for each in artist.findobj(Text)]


def run_figures(run):
    return {plot.name: plot.draw() for plot in run_plots(run)}


def figure_of(runs, name):
    [board] = build_boards(runs)
    return next(plot for plot in comparison_plots(board) if plot.name == name).draw()


@pytest.fixture(scope="module")
def compared(hostile_runs):
    return [
        {plot.name: plot.draw() for plot in comparison_plots(board)} for board in build_boards(hostile_runs)
    ]


def test_the_roc_curve_is_that_of_the_predictions(make):
    run = make("lr", 1)
    figure = run_figures(run)["roc"]
    false_rate, true_rate = figure.axes[0].lines[-1].get_data()
    folds = [(fold["label"], fold["score"]) for _, fold in run.predictions().groupby("fold")]
    curves = [roc_curve(*fold, drop_intermediate=False)[:2] for fold in folds]
    expected = np.mean([np.interp(false_rate[1:], *curve) for curve in curves], axis=0)
    assert true_rate[1:] == pytest.approx(expected, abs=1e-6)
    assert f"lr (AUC\N{NO-BREAK SPACE}{np.mean([roc_auc_score(*fold) for fold in folds]):.3f})" in texts(
        figure
    )


@pytest.mark.parametrize(("position", "part"), [(0, "dev"), (1, "test")])
def test_the_beta_and_risk_curves_are_those_of_the_predictions(make_patterns, position, part):
    run = make_patterns("sps", 1)
    figures = run_figures(run)
    rows = run.predictions().query("part == @part").sort_values("distance")
    betas, of_accepted = figures["beta-accuracy"].axes[position].lines[0].get_data()
    taken = [rows["distance"] < beta for beta in betas]

    def drawn(name, panel):
        return figures[name].axes[panel].lines[0].get_ydata() / 100

    def close(values):
        return pytest.approx(list(values), abs=1e-5, nan_ok=True)

    assert of_accepted / 100 == close(rows["correct"][each].mean() for each in taken)
    assert drawn("beta-accuracy", 2 + position) == close((rows["correct"] & each).mean() for each in taken)
    assert drawn("beta-rejected", position) == close((~each).mean() for each in taken)
    assert drawn("beta-rejected", 2 + position) == close((rows["reachable"] & ~each).mean() for each in taken)
    assert drawn("risk-coverage", position)[[24, 99]] == close(
        1 - rows["correct"][:n].mean() for n in (12, 48)
    )


def test_a_baseline_is_level_beside_other_methods(make_patterns):
    baseline = make_patterns("embeddings", -1)
    test_panel = figure_of([make_patterns("sps", 3), baseline], "beta-accuracy").axes[1]
    [level] = set(test_panel.lines[1].get_ydata())
    assert level == pytest.approx(100 * baseline.metrics["accuracy_all"], abs=1e-4)


def test_a_level_baseline_counts_the_questions_without_an_answer_as_the_curves_do():
    runs = {
        run.result.method.name: run
        for run in published_runs("ehrsql")
        if (run.result.split, run.result.seed) == ("disjoint", 0)
    }
    counts = {name: sum(values) for name, values in runs["accept-all"].result.groups.counts.items()}
    assert counts["answerable"] < counts["questions"]
    test_panel = figure_of([runs["sps-plus"], runs["accept-all"]], "beta-accuracy").axes[3]
    [level] = set(test_panel.lines[1].get_ydata())
    assert level == pytest.approx(100 * counts["correct"] / counts["questions"], abs=1e-4)


@pytest.mark.parametrize(
    ("methods", "regions"),
    [
        (["tabsim", "lr", "cosine"], ["100", "010", "110", "001", "101", "011", "111"]),
        (["tabsim", "lr"], ["10", "01", "11"]),
    ],
)
def test_venn_counts_are_those_of_the_predictions(make, methods, regions):
    runs = [make(method, 1) for method in methods]
    figure = figure_of(runs, "venn")
    labels = runs[0].predictions()["label"].to_numpy()
    wrong = np.array([run.predictions()["fixed_predicted"] != labels for run in runs]).T
    for axes, label, title in zip(figure.axes, (1, 0), ("False negatives", "False positives"), strict=True):
        codes = ["".join(str(int(each)) for each in pair) for pair in wrong[labels == label]]
        counts = [each.get_text() for each in axes.texts if each.get_text().isdigit()]
        assert counts == [str(codes.count(region)) for region in regions]
        assert axes.get_title(loc="center") == title


def test_methods_without_errors_and_published_rows_can_be_compared(make):
    perfect = [make(method, 100) for method in ("a", "b")]
    assert texts(figure_of(perfect, "venn").axes[0]).count("0") == 3
    published = [replace(run, path=run.path / "nowhere", published=True) for run in perfect]
    assert figure_of(published, "venn") is None


def test_the_pareto_front_leaves_out_the_dominated_and_the_contended(make):
    runs = [
        make("quick", 1, ms=1),
        make("dominated", 0, ms=2),
        make("good", 4, ms=3),
        make("contended", 100, ms=0.1, contended=True),
    ]
    [board] = build_boards(runs)
    front = pareto_front(board_points(board, board.rows, "ms_per_pair"))
    assert [point.row.label for point in front] == ["quick", "good"]
    assert "contended*" in texts(figure_of(runs, "latency"))


def test_a_control_is_drawn_only_where_it_stretches_no_axis(make):
    control = {"traits": {"control": True}}
    methods = [make("quick", 2, ms=1), make("good", 4, ms=30)]
    controls = [make("floor", 0, ms=0.0001, record=control), make("among", 3, ms=5, record=control)]
    alone, together = (figure_of(runs, "latency") for runs in (methods, [*methods, *controls]))
    assert together.axes[0].get_xlim() == alone.axes[0].get_xlim()
    assert together.axes[0].get_ylim() == alone.axes[0].get_ylim()
    assert "among" in texts(together)
    assert "\nControls not drawn: floor " in "\n".join(texts(together))


def test_a_long_board_shows_each_method_at_its_defaults_not_its_best(make):
    [board] = build_boards([make("lr", 0), *(make("lr", 3, size=size) for size in range(13))])
    assert [row.label for row in drawn_rows(board)] == ["lr"]


def test_shared_figures_hold_no_corpus_text(compared):
    assert [set(figures) for figures in compared] == [
        {"roc", "latency", "venn", "thresholds"},
        {"precision-recall", "latency", "indexing", "kinds"},
        {"beta-accuracy", "beta-rejected", "risk-coverage", "latency"},
    ]
    for figure in (figure for figures in compared for figure in figures.values()):
        assert CORPUS_WORD not in " ".join(texts(figure))


def test_a_method_keeps_its_colour_across_figures(compared):
    for name in ("roc", "latency", "thresholds"):
        colours = {line.get_color() for line in compared[0][name].axes[0].lines}
        assert {look(method).colour for method in ("tabsim", "lr", "cosine", HOSTILE)} <= colours


@pytest.mark.parametrize("tasks", [("tables", "search"), ("patterns",)])
def test_built_in_methods_of_one_board_differ_in_colour_and_in_marker(tasks):
    looks = [BUILT_IN[entry.name] for entry in ENTRIES if entry.task in tasks]
    assert len({each.colour for each in looks}) == len({each.marker for each in looks}) == len(looks)


def test_dollars_are_not_read_as_mathematics():
    with house_style():
        _, [[axes]] = panels()
        with pytest.raises(ValueError, match=r"x\^"):
            axes.text(0, 0, "$x^$").get_window_extent()
        assert axes.text(0, 0, plain(r"$x^$ \$ $")).get_window_extent().width > 0


def test_outside_methods_on_one_board_differ_in_colour(make):
    [board] = build_boards([make(f"mine{number}") for number in range(6)])
    assert len({look(row.label).colour for row in board.rows}) < 6  # by their names alone, some would clash
    assert len({each.look.colour for each in series_of(board, board.rows)}) == 6


def test_only_curves_that_crowd_the_corner_get_an_inset(make):
    assert figure_of([make("a", 4), make("b", 3)], "roc").axes[0].child_axes
    assert not figure_of([make("a", 4), make("b", 0)], "roc").axes[0].child_axes


def test_precision_and_recall_against_k_pass_through_the_boards_metrics(make_lake):
    run = make_lake("bm25")
    precision, recall = (
        dict(axes.lines[0].get_xydata()) for axes in run_figures(run)["precision-recall"].axes
    )
    expected = [100 * run.metrics[name] for name in ("precision_at_10", "recall_at_10", "recall_at_100")]
    assert [precision[10], recall[10], recall[100]] == pytest.approx(expected, abs=1e-3)


def test_each_kind_of_query_has_its_own_dot(tmp_path):
    run = Maker(tmp_path, lake_corpus(kinds=("headers kept", "headers removed")), synthetic=True)("bm25")
    figure = figure_of([run], "kinds")
    dots = {line.get_label(): line.get_xdata()[0] for line in figure.axes[0].lines}
    assert dots["headers removed"] == pytest.approx(100 * run.metrics["ndcg_headers_removed"])
    assert "ports [synthetic labels]" in texts(figure)


@pytest.mark.parametrize(("values", "across"), [((64, 1, 8), [1, 8, 64]), (("mean", "max"), [0, 1])])
def test_a_sweep_plots_the_metric_against_the_option(make, values, across):
    runs = {value: make("mine", 1, size=value, record={"swept": ("size",)}) for value in values}
    figure = figure_of([*runs.values(), make("lr")], "sweep-size")
    [line] = figure.axes[0].lines
    assert list(line.get_xdata()) == across
    assert list(line.get_ydata()) == [100 * runs[value].metrics["f1"] for value in sorted(values)]
    assert any(text.startswith("Tuned on test") for text in texts(figure))


def test_no_text_falls_outside_a_figure_or_on_its_legend(make, make_lake):
    long_name = "a-method-with-a-long-name.py:AndItsClass"
    for maker in (make, make_lake):
        runs = [maker(f"{long_name}{n}" if n % 3 else f"m{n}", contended=n == 1) for n in range(7)]
        figure = figure_of(runs, "latency")
        with house_style():
            whole = figure.get_tightbbox()
        assert whole.min.min() >= 0
        assert (whole.max <= figure.get_size_inches()).all()
        assert figure.legends[0].get_window_extent().y1 <= figure.axes[0].get_tightbbox().y0


def test_a_boards_artifacts_carry_its_marks(tmp_path, make, no_drawing):
    [board] = build_boards([make("lr", split="random")])
    write_board_artifacts(board, tmp_path / "artifacts")
    for name in ("leaderboard.csv", "leaderboard.md"):
        assert "leaks" in (tmp_path / "artifacts" / name).read_text(encoding="utf-8")
    assert "ports, random split [leaks]" in texts(run_figures(board.rows[0].runs[0])["roc"])


def test_a_name_is_broken_only_if_it_fits_no_line_and_then_at_a_hyphen():
    assert plain("paraphrase-multilingual-MiniLM-L12-v2", 33) == "paraphrase-multilingual-\nMiniLM-L12-v2"
    assert plain("the best is google-fusion", 20) == "the best is\ngoogle-fusion"


def test_a_variant_neither_hides_its_method_nor_shares_its_line_style(make):
    runs = [make("lr", 2), make("lr", 2, size=1)]
    lines = figure_of(runs, "latency").axes[0].lines
    method, variant = (line for line in lines if line.get_linestyle() == "None")
    assert method.get_zorder() > variant.get_zorder()
    [board] = build_boards(runs)
    assert len({each.look.dashes for each in series_of(board, board.rows)}) == 2


def test_a_control_below_every_method_does_not_set_a_breakdowns_scale():
    runs = [run for run in published_runs("fetaqa") if not run.result.method.changed]
    [board] = build_boards(runs)
    figure = by_bin("fetaqa", board)
    assert figure.axes[0].get_ylim()[0] > 50
    assert "Not drawn: 2 of the board's 7 rows." in " ".join(texts(figure))
