"""The queries of the `arxiv` pairs, against every result table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from twinbench.core.contracts import Dataset
from twinbench.core.table import Table
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.search.development import board_tables
from twinbench.datasets.tables.arxiv import Arxiv, _inputs, paper_results
from twinbench.datasets.tables.arxiv.pairs import board, development
from twinbench.datasets.tables.arxiv.results import Results
from twinbench.tasks.search.types import Query, SearchCorpus
from twinbench.tasks.tables.types import TableCorpus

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
        return cached_lake("arxiv-lake", _board, *_inputs())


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
        return cached_lake("arxiv-lake-dev", _development, *_inputs())


def _board(folder: Path) -> SearchCorpus:
    found = paper_results()
    kept, dropped = board_tables(found.tables, development(found))
    return SearchCorpus.of(kept, _queries(board(found), found, kept), dropped=dropped, folder=folder)


def _development(folder: Path) -> SearchCorpus:
    found = paper_results()
    pairs = development(found)
    return SearchCorpus.of(pairs.tables, _queries(pairs, found, pairs.tables), folder=folder)


def _queries(pairs: TableCorpus, found: Results, lake: Mapping[str, Table]) -> Iterator[Query]:
    listed: dict[tuple[str, str], set[str]] = defaultdict(set)
    papers = {result.table: result.paper for result in found.results if result.table in lake}
    for result in found.results:
        if result.table in lake:
            listed[result.task, result.dataset].add(result.table)
    for query, task in {pair.query: pair.group for pair in pairs.pairs}.items():
        similar = {query, *(pair.candidate for pair in pairs.pairs if pair.query == query and pair.label)}
        leaderboard = min(each for each in listed if each[0] == task and similar <= listed[each])
        own_paper = frozenset(name for name, paper in papers.items() if paper == papers[query])
        yield Query(query, dict.fromkeys(listed[leaderboard], 1.0), task, own_paper)
