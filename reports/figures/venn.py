"""Which errors two or three methods share: the TabSim paper's Fig. 4."""

from collections import Counter
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from twinbench.reports.figures.palette import look
from twinbench.reports.figures.style import finish, panels, plain
from twinbench.results.rows import Row

CAPTION = "Pairs judged wrongly at the fixed threshold, by each method's lowest seed. Areas are not to scale."
_Point = tuple[float, float]
# By the number of circles: each one's centre and name, and each region's count, by the circles it is in.
_CIRCLES: dict[int, list[tuple[_Point, _Point]]] = {
    2: [((-0.24, 0), (-0.42, -0.66)), ((0.24, 0), (0.42, -0.66))],
    3: [((-0.24, 0.14), (-0.45, 0.8)), ((0.24, 0.14), (0.45, 0.8)), ((0, -0.28), (0, -0.92))],
}
_REGIONS: dict[int, dict[str, _Point]] = {
    2: {"10": (-0.46, 0), "01": (0.46, 0), "11": (0, 0)},
    3: {
        "100": (-0.45, 0.26),
        "010": (0.45, 0.26),
        "110": (0, 0.32),
        "001": (0, -0.52),
        "101": (-0.27, -0.16),
        "011": (0.27, -0.16),
        "111": (0, 0),
    },
}
_LABEL_OF_ERROR = {"False negatives": 1, "False positives": 0}


def venn(corpora: Mapping[str, Sequence[Row]]) -> Figure | None:
    """Draw the false negatives and false positives of each corpus that has two of the user's rows or more.

    Returns None if no corpus has.
    """
    own = {title: [row for row in rows if not row.published] for title, rows in corpora.items()}
    drawn = {title: rows for title, rows in own.items() if len(rows) >= 2}
    if not drawn:
        return None
    if len(drawn) == 1:
        figure, columns = panels(1, 2, 3.2)
    else:
        figure, grid = panels(2, len(drawn), 7, 3.2 * len(drawn))
        columns = [list(column) for column in zip(*grid, strict=True)]
    for column, (title, rows) in zip(columns, drawn.items(), strict=True):
        for axes, (kind, label) in zip(column, _LABEL_OF_ERROR.items(), strict=True):
            _draw(axes, rows, [_errors(row, label) for row in rows])
            above = f"{plain(title, 40)}\n" if len(drawn) > 1 and axes is column[0] else ""
            axes.set_title(above + kind, loc="center")
    heading = next(iter(drawn)) if len(drawn) == 1 else "Shared errors"
    return finish(figure, heading, left=0.2, below=0.1, gap=0.02)


def _errors(row: Row, label: int) -> set[tuple[object, ...]]:
    judged = row.runs[0].predictions()
    wrong = judged[(judged["label"] == label) & (judged["fixed_predicted"] != label)]
    pair = ["fold", "query", "candidate"]
    # A corpus may judge one pair twice.
    numbered = wrong[pair].assign(repeat=wrong.groupby(pair).cumcount())
    return set(numbered.itertuples(index=False, name=None))


def _draw(axes: Axes, rows: Sequence[Row], errors: Sequence[set[tuple[object, ...]]]) -> None:
    """The circles have one size, so that a region that is empty or tiny still has room for its count."""
    counts = Counter("".join(str(int(pair in each)) for each in errors) for pair in set().union(*errors))
    for region, position in _REGIONS[len(rows)].items():
        axes.text(*position, str(counts[region]), ha="center", va="center")
    for row, wrong, (centre, name) in zip(rows, errors, _CIRCLES[len(rows)], strict=True):
        axes.add_patch(Circle(centre, 0.46, facecolor=look(row.result.method.name).colour, alpha=0.35, lw=0))
        axes.text(*name, f"{plain(row.label, 18, 2)}\n({len(wrong)})", ha="center", va="center")
    axes.set(xlim=(-0.9, 0.9), ylim=(-1.1, 1), aspect="equal")
    axes.set_axis_off()
