"""The queries of the `wikipedia` pairs, against every table of the collection."""

from collections.abc import Mapping
from pathlib import Path

from twinbench.core.contracts import Dataset
from twinbench.core.table import Table
from twinbench.datasets.download import fetch
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.search.development import board_tables
from twinbench.datasets.tables.pairing import Judgments
from twinbench.datasets.tables.wikipedia import SOURCES, Wikipedia, board, development, read_collection
from twinbench.tasks.search.types import Query, SearchCorpus
from twinbench.tasks.tables.types import TableCorpus

_CARD = Wikipedia.card.model_copy(
    update={
        "description": "Wikipedia tables. Those that answer a query table's keyword query are relevant.",
        "labelled_by": "Three people judged tables against keyword queries; the query tables are our choice",
        "caveats": (
            "Nobody judged tables against each other: two that answer one keyword query may share little.",
            "A table that wasn't judged for a keyword query counts as irrelevant.",
            "The tables of wikipedia-lake-dev are left out.",
        ),
    }
)


class WikipediaLake(Dataset):
    """Every judged table but the development lake's."""

    card = _CARD

    def load(self) -> SearchCorpus:
        """Grades are 1 and 2, and the group is the keyword query."""
        return cached_lake("wikipedia-lake", _board)


class WikipediaLakeDev(Dataset):
    """The tables of the development pairs."""

    card = _CARD.model_copy(
        update={
            "description": "For designing methods: the tables and queries of wikipedia-dev.",
            "development": True,
            "caveats": (*_CARD.caveats[:2], "Small: its scores are noisy."),
        }
    )

    def load(self) -> SearchCorpus:
        """Grades are 1 and 2, and the group is the keyword query."""
        return cached_lake("wikipedia-lake-dev", _development)


def _board(folder: Path) -> SearchCorpus:
    tables, judgments = read_collection(*fetch(*SOURCES))
    kept, dropped = board_tables(tables, development(tables, judgments))
    return SearchCorpus.of(
        kept, _queries(board(tables, judgments), judgments, kept), dropped=dropped, folder=folder
    )


def _development(folder: Path) -> SearchCorpus:
    tables, judgments = read_collection(*fetch(*SOURCES))
    pairs = development(tables, judgments)
    return SearchCorpus.of(pairs.tables, _queries(pairs, judgments, pairs.tables), folder=folder)


def _queries(pairs: TableCorpus, judgments: Judgments, lake: Mapping[str, Table]) -> list[Query]:
    return [
        Query(query, {name: grade for name, grade in judgments[keywords].items() if name in lake}, keywords)
        for query, keywords in {pair.query: pair.group for pair in pairs.pairs}.items()
    ]
