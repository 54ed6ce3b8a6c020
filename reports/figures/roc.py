"""ROC curves: the TabSim paper's Fig. 3."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import FAINT, panels, plain, side_legend

CAPTION = "Mean over folds and seeds, with the area under each curve."


def roc(title: str, series: Sequence[Series]) -> Figure:
    figure, [[axes]] = panels(1, 1, 7, max(4.2, 0.2 * len(series) + 1))
    side_legend(axes, *_draw(axes, title, series))
    return figure


def roc_panels(corpora: Mapping[str, Sequence[Series]]) -> Figure:
    figure, [row] = panels(1, len(corpora), 3.5 * len(corpora), 3.6, sharey=True)
    for axes, (title, series) in zip(row, corpora.items(), strict=True):
        axes.legend(*_draw(axes, title, series), loc="lower right", fontsize=7.5, frameon=True)
        axes.label_outer()
    return figure


def _draw(axes: Axes, title: str, series: Sequence[Series]) -> tuple[list[Line2D], list[str]]:
    axes.plot([0, 1], [0, 1], color=FAINT, linewidth=0.6)
    lines: list[Line2D] = []
    ordered = sorted(series, key=lambda each: -each.metric("auc"))
    for place, each in enumerate(ordered):
        lines += axes.plot(each.curve("roc", "fpr"), each.curve("roc", "tpr"), **each.line_style(place))
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(-0.01, 1), ylim=(0, 1.02))
    axes.set_title(plain(title, 42), fontweight="bold")
    return lines, [plain(each.label, 26) + f" (AUC {each.metric('auc'):.3f})" for each in ordered]
