"""A figure that can be drawn, and its files' content."""

import io
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from twinbench.core.hashing import digest
from twinbench.reports.figures.style import house_style
from twinbench.reports.tables.marks import row_marks
from twinbench.results.rows import Row

MOST_KEPT = 16
# A run draws its boards for MLflow and then for the report, so the last few figures are kept.
_kept: OrderedDict[str, tuple[Figure | None, dict[str, bytes]]] = OrderedDict()


@dataclass(frozen=True)
class Plot:
    """A figure that can be drawn. Listing it reads no file.

    Attributes:
        name: The name of its files, without an extension.
        title: Its title on the page.
        caption: The sentences below that title.
        drawer: Draws it, or returns None if the runs hold nothing to show.
        reads_files: Whether it needs predictions or examples, which published records lack.
        quotes_corpus: Whether it shows the corpus's text. Such a figure is never published or logged.
        costly: Whether it is slow to draw. Such a figure is drawn for the report, and not for MLflow.
        minor: Whether it is published only where the manual shows it.
        key: A digest of all that it shows. showing() sets it.
        has_own_rows: Whether any row that it shows is the user's. showing() sets it too.
    """

    name: str
    title: str
    caption: str
    drawer: Callable[[], Figure | None]
    reads_files: bool = False
    quotes_corpus: bool = False
    costly: bool = False
    minor: bool = False
    key: str = ""
    has_own_rows: bool = False

    def showing(self, rows: Iterable[Row], *settings: object) -> "Plot":
        """A copy whose key changes whenever these rows or settings do."""
        rows = list(rows)
        runs = [
            (row.label, row.published, row.chosen, row_marks(row), [run.result.id for run in row.runs])
            for row in rows
        ]
        return replace(
            self,
            key=digest(self.name, runs, settings)[:16],
            has_own_rows=not all(row.published for row in rows),
        )

    def draw(self) -> Figure | None:
        """Draw it in the house style. Returns None if there is nothing to show."""
        with house_style():
            return self.drawer()

    def render(self, formats: Iterable[str]) -> dict[str, bytes]:
        """Its bytes in each format, `png` or `pdf`, which are the same every time. Empty if not drawn."""
        figure, rendered = _kept.get(self.key) or (self.draw(), {})
        if self.key:
            _kept[self.key] = figure, rendered
            while len(_kept) > MOST_KEPT:
                _kept.popitem(last=False)
        if figure is None:
            return {}
        with house_style():
            return {
                each: rendered.get(each) or rendered.setdefault(each, _content(figure, each))
                for each in formats
            }


def _content(figure: Figure, extension: str) -> bytes:
    content = io.BytesIO()
    if extension == "pdf":
        figure.savefig(content, format="pdf", metadata={"CreationDate": None})
    else:
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        # A palette makes the file much smaller.
        image = Image.frombytes("RGBA", size, pixels).convert("RGB")
        image.quantize().save(content, "png", dpi=(figure.dpi, figure.dpi))
    return content.getvalue()
