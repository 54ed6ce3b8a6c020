"""One look for every figure, and one colour, marker and line style for each method."""

import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from twinbench.reports.tables.wording import one_line

INK, FAINT = "#22262b", "#8a9099"
DPI = 150

_RC = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 3.2,
    "lines.linewidth": 1.4,
    "lines.markersize": 5,
    "figure.titlesize": 11,
    "figure.dpi": DPI,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


@dataclass(frozen=True)
class Plot:
    """A figure that can be drawn. Listing it reads no file."""

    name: str
    title: str
    caption: str
    drawer: Callable[[], Figure | None]  # None if the runs hold nothing to show
    reads_examples: bool = False
    quotes_corpus: bool = False

    def draw(self) -> Figure | None:
        with house_style():
            return self.drawer()


@contextmanager
def house_style() -> Iterator[None]:
    """Whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", sns.axes_style("whitegrid"), _RC]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def plain(text: str, width: int = 0, lines: int = 2) -> str:
    """Anyone's text as matplotlib must be given it: wrapped to `width`, and never read as mathematics."""
    text = one_line(text)
    if width:
        wrapped = textwrap.wrap(text, width)
        text = "\n".join(wrapped[:lines]) + ("…" if wrapped[lines:] else "")
    return text.replace("$", r"\$")


def panels(
    rows: int, columns: int, width: float, height: float, **sharing: Any
) -> tuple[Figure, list[list[Axes]]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing).tolist()


def headline(figure: Figure, title: str) -> None:
    figure.suptitle(plain(title, int(10 * figure.get_figwidth())), x=0.01, ha="left", fontweight="bold")


def side_legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)


def save(figure: Figure, folder: Path, name: str, formats: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with house_style():
        # Laid out once, not once a format.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        for extension in formats:
            metadata = {"CreationDate": None} if extension == "pdf" else {}
            figure.savefig(folder / f"{name}.{extension}", metadata=metadata)
