"""T2Dv2's web tables, by DBpedia class."""

import csv
import json
import re
from pathlib import Path, PurePosixPath

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.download import fetch, github_archive, repository_files
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.search.classes import queries_by_class
from twinbench.tasks.search.types import SearchCorpus


def _is_read(path: str) -> bool:
    return bool(re.fullmatch(r"AAAI19/T2Dv2/(tables/[^/]+\.json|classes_GS\.csv)", path))


SOURCE = github_archive(
    "t2d",
    "alan-turing-institute/SemAIDA",
    "9f4f65b845822d8dda14e94b3c274a79c5d1937c",
    _is_read,
    "bc9410d5f4c42c790bdb596822b4bd6cdac04e69d57907cdd0ef9cd95ac98269",
)


class T2d(Dataset):
    """All 779 tables. Those with no class are distractors."""

    card = DatasetCard(
        description="Web tables, with their pages' titles. Tables of one DBpedia class are relevant.",
        source="T2Dv2 (Web Data Commons), as copied in https://github.com/alan-turing-institute/SemAIDA",
        licence="None stated with this copy",
        labelled_by="People gave 237 tables a DBpedia class; the judgments are derived",
        caveats=(
            "That tables of one class are relevant to each other is our derivation.",
            "Many tables of a class come from one site, and share its layout.",
        ),
    )

    def load(self) -> SearchCorpus:
        """The group is the class."""
        return cached_lake("t2d", _lake)


def _lake(folder: Path) -> SearchCorpus:
    tables, classes = {}, {}
    for path, content in repository_files(fetch(SOURCE)[0], _is_read):
        text = content.decode(errors="replace")
        if path.endswith(".csv"):
            rows = filter(None, csv.reader(text.splitlines()))
            classes = {name.removesuffix(".tar.gz"): address for name, _, address in rows}
        else:
            record = json.loads(text)
            grid = ([cell.strip() for cell in row] for row in zip(*record["relation"], strict=True))
            tables[PurePosixPath(path).stem] = Table.of(grid, record["pageTitle"].strip())
    # Some tables were crawled from several pages. Under one title they are merged.
    first = {
        table.rows: table for table in sorted(tables.values(), key=lambda each: each.caption, reverse=True)
    }
    merged = {name: first[table.rows] for name, table in tables.items()}
    return SearchCorpus.of(merged, queries_by_class(classes), folder=folder)
