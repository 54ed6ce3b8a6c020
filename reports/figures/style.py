"""One look and one layout for every figure.

Margins are worked out from the number of lines and labels. Matplotlib's layout engines measure every tick
instead, which costs more than drawing does.
"""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from twinbench.core.problems import one_line

INK, FAINT = "#22262b", "#8a9099"
DPI = 150
# In inches. The page shows a figure at about this width, so that its text can be read there.
WIDTH, LINE, CHARACTER = 6.0, 0.19, 0.071
LONGEST_LABEL = 33  # characters of a line in a legend

Legend = list[tuple[Artist, str]]

_RC = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "xtick.bottom": False,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.45,
    "lines.linewidth": 1.4,
    "lines.markersize": 5,
    "figure.dpi": DPI,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


@contextmanager
def house_style() -> Iterator[None]:
    """Apply our style, whatever the user's matplotlibrc says. Figures are drawn and saved within it."""
    with matplotlib.style.context(["default", _RC]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def plain(text: str, width: int = 0, lines: int = 3) -> str:
    """Make any text safe for matplotlib, which reads $ as mathematics, and wrap it to `width` if given."""
    text = one_line(text)
    if width:
        overlong = any(len(word) > width for word in text.split())
        wrapped = textwrap.wrap(text, width, break_on_hyphens=overlong)
        # The end of a name holds its marks, so it is the middle that is cut.
        kept = [*wrapped[: lines - 2], f"{wrapped[lines - 2]}…", wrapped[-1]] if wrapped[lines:] else wrapped
        text = "\n".join(kept)
    return text.replace("$", r"\$")


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.1, width: float = WIDTH, **sharing: Any
) -> tuple[Figure, list[list[Axes]]]:
    """Make a grid of axes that is `height` inches tall. finish() adds the room around it."""
    figure = Figure(figsize=(width, height))
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing).tolist()


def finish(
    figure: Figure,
    title: str,
    legend: Sequence[tuple[Artist, str]] = (),
    notes: Sequence[str] = (),
    left: float = 0.65,
    below: float = 0.5,
    gap: float = 0.14,
    label_width: int = LONGEST_LABEL,
) -> Figure:
    """Set the title above the axes, and the legend and notes below. `left` and `below` are in inches."""
    width, plotted = figure.get_size_inches()
    heading = plain(title, int(10 * width))
    labels = [plain(label, label_width) for _, label in legend]
    longest = max((len(line) for label in labels for line in label.split("\n")), default=0)
    columns = max(1, min(len(labels), int(width / (0.6 + CHARACTER * longest))))
    # A legend fills its columns in turn, the first ones with one entry more.
    lines, rest = 0, labels
    for remaining in range(columns, 0, -1):
        size = ceil(len(rest) / remaining)
        lines, rest = max(lines, sum(1 + label.count("\n") for label in rest[:size])), rest[size:]
    small_print = "\n".join(plain(note, int(15 * width)) for note in notes)
    foot = 0.08 + 0.16 * len(small_print.splitlines())
    bottom = foot + LINE * lines + 0.1 * bool(labels) + below
    titled = [axes.get_title("left") + axes.get_title() for axes in figure.axes]
    top = 0.42 + LINE * heading.count("\n") + LINE * max(len(each.splitlines()) for each in titled)
    height = plotted + top + bottom
    figure.set_size_inches(width, height)
    figure.subplots_adjust(left / width, bottom / height, 1 - 0.2 / width, 1 - top / height, gap, 0.12)
    figure.text(0.08 / width, 1 - 0.1 / height, heading, va="top", size=10.5, weight="bold")
    figure.text(0.08 / width, 0.06 / height, small_print, va="bottom", size=8, color="#5a6370")
    if legend:
        anchor = 0.5, (bottom - below) / height
        handles = [handle for handle, _ in legend]
        figure.legend(
            handles, labels, loc="upper center", bbox_to_anchor=anchor, ncols=columns, borderaxespad=0
        )
    return figure
