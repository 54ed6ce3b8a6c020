"""ROC curves: the TabSim paper's Fig. 3."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from twinbench.core.arrays import Floats
from twinbench.reports.figures.lines import not_drawn_notes
from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import FAINT, Legend, finish, panels, plain

CAPTION = "Each curve is a mean over folds and seeds. The legend gives the area under it."
CROWDED_AUC = 0.9  # two curves above it share the top left corner


def roc(title: str, series: Sequence[Series]) -> Figure:
    """Draw the curves of one corpus. The legend is ordered by AUC."""
    figure, [[axes]] = panels(height=3.6)
    return finish(figure, title, _draw(axes, series), not_drawn_notes(series))


def roc_panels(corpora: Mapping[str, Sequence[Series]]) -> Figure:
    """Draw a panel for each corpus, with its own legend."""
    figure, [row] = panels(1, len(corpora), 3, max(3.4 * len(corpora), 4.5), sharey=True)
    for axes, (title, series) in zip(row, corpora.items(), strict=True):
        handles, labels = zip(*_draw(axes, series), strict=True)
        axes.legend(
            handles, [plain(each, 36) for each in labels], loc="upper left", bbox_to_anchor=(0, -0.16)
        )
        axes.set_title(plain(title, 40))
        axes.label_outer()
    return finish(figure, "ROC curves", below=0.7 + 0.2 * max(map(len, corpora.values())), gap=0.1)


def _points(series: Series) -> tuple[Floats, Floats]:
    return series.curve(lambda curves: curves.roc.fpr), series.curve(lambda curves: curves.roc.tpr)


def _draw(axes: Axes, series: Sequence[Series]) -> Legend:
    ordered = sorted(series, key=lambda each: -each.metric("auc"))
    crowd = [each for each in ordered if each.metric("auc") > CROWDED_AUC]
    has_inset = len(crowd) > 1
    # The diagonal of chance would run through an inset's labels.
    if not has_inset:
        axes.plot([0, 1], [0, 1], color=FAINT, linewidth=0.6)
    lines = [axes.plot(*_points(each), **each.line_style(at))[0] for at, each in enumerate(ordered)]
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(-0.01, 1), ylim=(0, 1.02))
    if has_inset:
        _inset(axes, ordered, crowd)
    return [
        (line, f"{e.label} (AUC\N{NO-BREAK SPACE}{e.metric('auc'):.3f})")
        for line, e in zip(lines, ordered, strict=True)
    ]


def _inset(axes: Axes, series: Sequence[Series], crowd: Sequence[Series]) -> None:
    """Enlarge the top left corner, out to twice the distance at which the crowd's weakest curve passes."""
    reach = max(np.maximum(across, 1 - up).min() for across, up in map(_points, crowd))
    size = float(np.clip(np.ceil(40 * reach) / 20, 0.05, 0.3))
    inset = axes.inset_axes((0.47, 0.09, 0.51, 0.5), xlim=(-size / 50, size), ylim=(1 - size, 1 + size / 50))
    for position, each in enumerate(series):
        inset.plot(*_points(each), **each.line_style(position))
    inset.locator_params(nbins=3)
    inset.tick_params(labelsize=8, pad=0)
    inset.spines[:].set_visible(True)
    inset.set_title("The top left corner", fontsize=8, backgroundcolor="white", pad=7)
