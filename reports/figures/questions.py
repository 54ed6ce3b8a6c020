"""What a pattern method sees in questions: the SPS paper's Figs. 4 and 5."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from twinbench.reports.figures.palette import MARKERS
from twinbench.reports.figures.style import FAINT, headline, panels, plain
from twinbench.results.rows import Row

SHARED_CAPTION = (
    "Test questions of one template, each with the known question that it was rightly matched to."
)
TSNE_CAPTION = "t-SNE of the vectors of a sample of test questions, for the commonest templates."
MOST_TEMPLATES, MOST_OF_A_TEMPLATE, FEWEST_POINTS = 6, 100, 10
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#333333", "#56B4E9")


def shared_template(title: str, rows: Sequence[Row]) -> Figure | None:
    """From the first row that has a right answer to show."""
    for row in rows:
        by_pattern = defaultdict(list)
        for match in row.runs[0].examples().model_dump()["matches"]:
            by_pattern[match["pattern"]].append(match)
        if by_pattern:
            break
    else:
        return None
    # Of equals the last: the first tends to be the commonest template, which is the easiest.
    pattern, matches = max(reversed(by_pattern.items()), key=lambda item: len(item[1]))
    figure, [[axes]] = panels(1, 1, 7, 1.1 + 0.62 * len(matches))
    for place, match in enumerate(matches):
        axes.axhline(place, color=FAINT, linewidth=0.5)
        axes.text(0, place + 0.5, plain(match["question"], 50, 3), va="center", fontsize=8.5)
        axes.text(0.52, place + 0.5, plain(match["nearest"], 48, 3), va="center", fontsize=8.5)
    axes.text(0, -0.12, "Question", fontweight="bold")
    axes.text(0.52, -0.12, "Nearest known question", fontweight="bold")
    axes.set(xlim=(0, 1), ylim=(len(matches), -0.5), title=plain(f"{row.label}, template {pattern}", 80))
    axes.set_axis_off()
    headline(figure, title)
    return figure


def tsne(title: str, rows: Sequence[Row]) -> Figure | None:
    """From the first row that has question vectors."""
    for row in rows:
        stored = row.runs[0].examples().model_dump()["vectors"]
        templates = [name for name, _ in Counter(stored["patterns"]).most_common(MOST_TEMPLATES)]
        members = (np.flatnonzero(np.array(stored["patterns"]) == name) for name in templates)
        kept = [place for places in members for place in places[:MOST_OF_A_TEMPLATE]]
        vectors = np.array([stored["values"][place] for place in kept])
        if len(kept) >= FEWEST_POINTS and vectors.std(axis=0).any():
            break
    else:
        return None
    from sklearn.manifold import TSNE  # slow to import, and needed here alone

    perplexity = min(30, len(kept) / 4)
    points = TSNE(perplexity=perplexity, init="random", max_iter=500, random_state=0).fit_transform(vectors)
    figure, [[axes]] = panels(1, 1, 7, 5)
    colours = dict(zip(templates, _COLOURS, strict=False))
    markers = dict(zip(templates, MARKERS, strict=False))
    names = [stored["patterns"][place] for place in kept]
    sns.scatterplot(
        x=points[:, 0], y=points[:, 1], hue=names, style=names, palette=colours, markers=markers,
        s=20, linewidth=0.3, legend=False, ax=axes,
    )  # fmt: skip
    axes.set(xticks=[], yticks=[], title=plain(f"{row.label}, {len(kept)} questions", 80))
    keys = [Line2D([], [], linestyle="none", color=colours[name], marker=markers[name]) for name in templates]
    constituents = " | ".join(map(str, row.result.dataset.audit.constituents))
    figure.legend(
        keys, [plain(name, 30) for name in templates], title=plain(constituents, 90), title_fontsize=8,
        loc="outside lower center", ncols=3, handlelength=1,
    )  # fmt: skip
    headline(figure, title)
    return figure
