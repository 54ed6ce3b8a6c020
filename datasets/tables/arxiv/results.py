"""Which table of a paper reports its result on a leaderboard. Upstream gives scores, not tables."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.progress import progress_bar
from twinbench.core.table import Table
from twinbench.datasets.readers.latex import Document
from twinbench.datasets.readers.latex_commands import TABLE_FLOATS
from twinbench.datasets.tables.arxiv.sources import listed_papers, paper_files

_DECIMAL = re.compile(r"[0-9]*\.[0-9]+")
# Upstream removed every `\[` as mathematics, also from a row's end: `\\[2pt]` became `\2pt]`.
_BROKEN_ROW_END = re.compile(r"\\ ?[-+]?[0-9.]{1,8} ?(?:pt|em|ex|mm|cm|in)\]")


@dataclass(frozen=True)
class PaperResult:
    """A paper's table for one leaderboard."""

    task: str
    dataset: str
    paper: str  # its arXiv number, without the version
    table: str


@dataclass(frozen=True)
class Results:
    """What the archive gives, before any pair is made."""

    results: tuple[PaperResult, ...]
    tables: Mapping[str, Table]
    datasets: Mapping[str, tuple[str, ...]]  # by paper: all that it reports on, with or without a table found
    dropped: Mapping[str, int]


def read_results(archive: Path) -> Results:
    """Parse every listed paper, and find its table for each of its leaderboards."""
    floats: dict[str, list[Table]] = {}
    annotations: dict[str, str] = {}
    dropped: Counter[str] = Counter()
    with progress_bar("Reading arXiv papers", 2 * len(listed_papers())) as advance:
        for paper, kind, content in paper_files(archive):
            text = content.decode(errors="replace")
            if kind == "tex":
                floats[paper] = usable_tables(text, dropped)
            else:
                annotations[paper] = text
            advance()
    results = []
    tables = {}
    datasets: dict[str, tuple[str, ...]] = {}
    for listed in sorted(floats):
        paper = re.sub(r".*/|v\d+$", "", listed)
        if paper in datasets:
            dropped["papers listed twice"] += 1
            continue
        scores = _scores_by_leaderboard(annotations[listed])
        datasets[paper] = tuple(sorted({dataset for _, dataset in scores}))
        for (task, dataset), reported in sorted(scores.items()):
            place = find_table(floats[listed], reported)
            if place is None:
                dropped["results that no single table holds"] += 1
            else:
                tables[f"{paper}/{place}"] = floats[listed][place]
                results.append(PaperResult(task, dataset, paper, f"{paper}/{place}"))
    return Results(tuple(results), tables, datasets, dict(sorted(dropped.items())))


def usable_tables(tex: str, dropped: Counter[str]) -> list[Table]:
    """Floats with one tabular and one caption, at least 2×2, with at least half their cells filled."""
    document = Document(_BROKEN_ROW_END.sub(r"\\\\", tex))
    usable = []
    for block in document.blocks():
        if block.environment not in TABLE_FLOATS:
            continue
        try:
            tables = document.tables(block)
        except UserError:
            dropped["floats with broken LaTeX"] += 1
            continue
        if (
            len(tables) != 1
            or not tables[0].caption
            or len(re.findall(r"\\caption(?:of)?\b", block.source)) > 1
        ):
            dropped["floats without exactly one tabular and one caption"] += 1
        elif not _is_substantial(tables[0]):
            dropped["tables too small or too empty"] += 1
        else:
            usable += tables
    return usable


def _is_substantial(table: Table) -> bool:
    height, width = len(table.rows), len(table.header)
    return (
        min(height, width) >= 2
        and 2 * sum(bool(cell) for row in table.rows for cell in row) >= height * width
    )


def _scores_by_leaderboard(annotations: str) -> dict[tuple[str, str], list[str]]:
    scores = defaultdict(list)
    for entry in ast.literal_eval(annotations.strip()):
        fields = entry["LEADERBOARD"]
        scores[fields["Task"].strip(), fields["Dataset"].strip()].append(str(fields["Score"]))
    return scores


def find_table(tables: Collection[Table], reported: Iterable[str]) -> int | None:
    """The place of the one table that holds the most, and at least half, of the distinctive scores."""
    numbers = {match[0] for score in reported if (match := _DECIMAL.search(score))}
    patterns = [_pattern(number) for number in numbers if len(number.replace(".", "").lstrip("0")) >= 3]
    texts = (" ".join(cell for row in table.rows for cell in row) for table in tables)
    counts = [sum(1 for pattern in patterns if pattern.search(text)) for text in texts]
    most = max(counts, default=0)
    return counts.index(most) if most and 2 * most >= len(patterns) and counts.count(most) == 1 else None


def _pattern(number: str) -> re.Pattern[str]:
    """Allows other zeros at either end, and a deviation after it: upstream made `81.2±0.3` into `81.20.3`."""
    whole, _, decimals = number.partition(".")
    exact = rf"(?<![0-9.]){whole.lstrip('0') or '0?'}\.{decimals.rstrip('0')}0*"
    return re.compile(rf"{exact}(?:(?![0-9])|(?<=\.[0-9]{{{len(decimals)}}})[0-9]\.[0-9])")
