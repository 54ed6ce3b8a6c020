"""Which errors two or three methods share: the TabSim paper's Fig. 4."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib_venn import venn2, venn3
from matplotlib_venn.layout.venn2 import DefaultLayoutAlgorithm as TwoCircles
from matplotlib_venn.layout.venn3 import DefaultLayoutAlgorithm as ThreeCircles

from twinbench.reports.figures.palette import look
from twinbench.reports.figures.style import headline, panels, plain
from twinbench.results.rows import Row

PAPERS_METHODS = ("tabsim", "lr", "cosine")
CAPTION = "Pairs judged wrongly at the fixed threshold, by each method's lowest seed. Areas are not to scale."
# Where the names stand, by the number of circles.
_NAME_PLACES = {2: [(-0.38, -0.62), (0.38, -0.62)], 3: [(-0.42, 0.7), (0.42, 0.7), (0, -0.82)]}
_LABEL_OF_ERROR = {"False negatives": 1, "False positives": 0}


def venn(corpora: Mapping[str, Sequence[Row]]) -> Figure | None:
    """Side by side for one corpus; a column a corpus for several."""
    own = {title: [row for row in rows if not row.published] for title, rows in corpora.items()}
    drawn = {title: rows for title, rows in own.items() if len(rows) >= 2}
    if not drawn:
        return None
    if len(drawn) == 1:
        figure, columns = panels(1, 2, 7, 4.3)
        headline(figure, next(iter(drawn)))
    else:
        figure, grid = panels(2, len(drawn), 3.5 * len(drawn), 7.8)
        columns = [list(column) for column in zip(*grid, strict=True)]
    for column, (title, rows) in zip(columns, drawn.items(), strict=True):
        for axes, (kind, label) in zip(column, _LABEL_OF_ERROR.items(), strict=True):
            _draw(axes, rows, [_errors(row, label) for row in rows])
            heading = plain(f"{title}: {kind.lower()}", 44) if len(drawn) > 1 else kind
            axes.set_title(heading, loc="center")
    return figure


def _errors(row: Row, label: int) -> set[tuple[object, ...]]:
    judged = row.runs[0].predictions()
    wrong = judged[(judged["label"] == label) & (judged["fixed_predicted"] != label)]
    pair = ["fold", "query", "candidate"]
    # A corpus may judge one pair twice.
    numbered = wrong[pair].assign(repeat=wrong.groupby(pair).cumcount())
    return set(numbered.itertuples(index=False, name=None))


def _draw(axes: Axes, rows: Sequence[Row], errors: Sequence[set[tuple[object, ...]]]) -> None:
    # Equal regions: one that is empty or tiny still has room for its count.
    draw, layout = (venn2, TwoCircles) if len(rows) == 2 else (venn3, ThreeCircles)
    colours = [look(row.result.method.name).colour for row in rows]
    diagram = draw(
        errors,
        [f"{plain(row.label, 18)}\n({len(wrong)})" for row, wrong in zip(rows, errors, strict=True)],
        set_colors=colours,
        alpha=0.45,
        ax=axes,
        layout_algorithm=layout(fixed_subset_sizes=(3, 3, 2) if len(rows) == 2 else (3, 3, 1, 3, 1, 1, 1)),
    )
    for region in diagram.patches:
        region.set(edgecolor="white", linewidth=1.2)
    for name, place in zip(diagram.set_labels, _NAME_PLACES[len(rows)], strict=True):
        name.set(fontsize=9, position=place, horizontalalignment="center", verticalalignment="center")
    axes.set(xlim=(-0.85, 0.85), ylim=(-1, 0.9))
