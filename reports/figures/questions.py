"""What a pattern method sees in questions: the SPS paper's Figs. 4 and 5."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from twinbench.reports.figures.palette import MARKERS
from twinbench.reports.figures.style import FAINT, finish, panels, plain
from twinbench.results.rows import Row

SHARED_CAPTION = (
    "Test questions of one template, each with the known question that it was rightly matched to."
)
TSNE_CAPTION = "t-SNE of the vectors of a sample of test questions, for the commonest templates."
MOST_TEMPLATES, MOST_OF_A_TEMPLATE, FEWEST_POINTS = 6, 100, 10
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#333333", "#56B4E9")


def shared_template(title: str, rows: Sequence[Row]) -> Figure | None:
    """Draw questions of one template, from the first row with a right answer. Returns None if none has."""
    for row in rows:
        by_pattern = defaultdict(list)
        for match in row.runs[0].examples().matches:
            by_pattern[match.pattern].append(match)
        if by_pattern:
            break
    else:
        return None
    # Among equals the last is taken, since the first tends to be the commonest template, and the easiest.
    pattern, matches = max(reversed(by_pattern.items()), key=lambda item: len(item[1]))
    figure, [[axes]] = panels(height=0.3 + 0.62 * len(matches))
    for position, match in enumerate(matches):
        axes.axhline(position, color=FAINT, linewidth=0.5)
        axes.text(0, position + 0.5, plain(match.question, 42, 3), va="center", fontsize=8.5)
        axes.text(0.52, position + 0.5, plain(match.nearest, 40, 3), va="center", fontsize=8.5)
    axes.text(0, -0.12, "Question", fontweight="bold")
    axes.text(0.52, -0.12, "Nearest known question", fontweight="bold")
    axes.set(xlim=(0, 1), ylim=(len(matches), -0.5), title=plain(f"{row.label}, template {pattern}", 72))
    axes.set_axis_off()
    return finish(figure, title, notes=[_key(row)], left=0.08, below=0.1)


def tsne(title: str, rows: Sequence[Row]) -> Figure | None:
    """Draw the question vectors of the first row that has any. Returns None if none has."""
    for row in rows:
        stored = row.runs[0].examples().vectors
        templates = [name for name, _ in Counter(stored.patterns).most_common(MOST_TEMPLATES)]
        members = (np.flatnonzero(np.array(stored.patterns) == name) for name in templates)
        kept = [position for positions in members for position in positions[:MOST_OF_A_TEMPLATE]]
        vectors = np.array([stored.values[position] for position in kept])
        if len(kept) >= FEWEST_POINTS and vectors.std(axis=0).any():
            break
    else:
        return None
    # These are slow to import, and are needed only here.
    import seaborn as sns
    from sklearn.manifold import TSNE

    perplexity = min(30, len(kept) / 4)
    points = TSNE(perplexity=perplexity, init="random", max_iter=500, random_state=0).fit_transform(vectors)
    figure, [[axes]] = panels(height=3.8)
    colours = dict(zip(templates, _COLOURS, strict=False))
    markers = dict(zip(templates, MARKERS, strict=False))
    names = [stored.patterns[position] for position in kept]
    sns.scatterplot(
        x=points[:, 0], y=points[:, 1], hue=names, style=names, palette=colours, markers=markers,
        s=20, linewidth=0.3, legend=False, ax=axes,
    )  # fmt: skip
    axes.set(xticks=[], yticks=[], title=plain(f"{row.label}, {len(kept)} questions", 80))
    keys = [Line2D([], [], linestyle="none", color=colours[name], marker=markers[name]) for name in templates]
    legend = list(zip(keys, templates, strict=True))
    return finish(figure, title, legend, [_key(row)], left=0.2, below=0.1, label_width=72)


def _key(row: Row) -> str:
    return f"A template reads: {' | '.join(row.result.dataset.audit.constituents)}."
