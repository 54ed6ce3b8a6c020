"""The queries of the `arxiv` pairs, against every result table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from twinbench.core.contracts import Dataset
from twinbench.core.table import Table
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.search.development import board_tables
from twinbench.datasets.tables.arxiv import Arxiv, paper_results
from twinbench.datasets.tables.arxiv.pairs import (
    board_with_leaderboards,
    development,
    development_with_leaderboards,
)
from twinbench.datasets.tables.arxiv.results import Results
from twinbench.datasets.tables.arxiv.sources import SOURCE
from twinbench.tasks.search.types import Query, SearchCorpus

_CARD = Arxiv.card.model_copy(
    update={
        "description": "Result tables of machine-learning papers. Those of one leaderboard are relevant.",
        "labelled_by": "The Papers with Code community listed each paper's scores; the judgments are derived",
        "caveats": (
            "The link from a leaderboard to a table is derived, by finding the paper's scores in its tables.",
            "Nobody judged the other tables: one that shares only another leaderboard counts as irrelevant.",
            "Tables of a query's own paper are ignored.",
            "The tables of arxiv-lake-dev are left out.",
        ),
    }
)


class ArxivLake(Dataset):
    """Every result table but the development lake's."""

    card = _CARD

    def load(self) -> SearchCorpus:
        """The group is the query's task."""
        return cached_lake("arxiv-lake", _board, SOURCE.checksum)


class ArxivLakeDev(Dataset):
    """The tables of the development pairs."""

    card = _CARD.model_copy(
        update={
            "description": "For designing methods: the tables and queries of arxiv-dev.",
            "development": True,
            "caveats": (*_CARD.caveats[:3], "It shares some tasks with arxiv-lake, but no table."),
        }
    )

    def load(self) -> SearchCorpus:
        """The group is the query's task."""
        return cached_lake("arxiv-lake-dev", _development, SOURCE.checksum)


def _board(folder: Path) -> SearchCorpus:
    found = paper_results()
    kept, dropped = board_tables(found.tables, development(found))
    return SearchCorpus.of(
        kept, _queries(board_with_leaderboards(found)[1], found, kept), dropped=dropped, folder=folder
    )


def _development(folder: Path) -> SearchCorpus:
    found = paper_results()
    pairs, leaderboards = development_with_leaderboards(found)
    return SearchCorpus.of(pairs.tables, _queries(leaderboards, found, pairs.tables), folder=folder)


def _queries(
    leaderboards: Mapping[str, tuple[str, str]], found: Results, lake: Mapping[str, Table]
) -> Iterator[Query]:
    listed: dict[tuple[str, str], set[str]] = defaultdict(set)
    papers = {result.table: result.paper for result in found.results if result.table in lake}
    for result in found.results:
        if result.table in lake:
            listed[result.task, result.dataset].add(result.table)
    for query, (task, dataset) in leaderboards.items():
        own_paper = frozenset(name for name, paper in papers.items() if paper == papers[query])
        yield Query(query, dict.fromkeys(listed[task, dataset], 1.0), task, own_paper)
