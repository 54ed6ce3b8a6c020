"""WikiTables judged for keyword queries, paired by the TabSim paper's rule."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.cache import cached
from twinbench.datasets.download import RemoteFile, fetch, github_url
from twinbench.datasets.tables.pairing import Judgments, corpus_of, pairs_from_judgments, shuffled
from twinbench.tasks.tables.types import Pair, TableCorpus

_JUDGMENTS = ("iai-group/www2018-table", "ae156771cacc252031d74d61380e09bc1e838bc3")
_TABLES = ("Zhiyu-Chen/SIGIR2020-BERT-Table-Search", "139d8ae8e96b68495cd9e8255bd7ebf8f5bd1ab1")
SOURCES = tuple(
    RemoteFile("wikipedia", name, github_url(*origin, f"data/{name}"), checksum)
    for origin, name, checksum in (
        (_JUDGMENTS, "queries.txt", "f7c264c7ea2c198f446f920959e952014110a35af6c561a66a9a76116272a12c"),
        (_JUDGMENTS, "qrels.txt", "6b4c0236f5aff3c4891c87cc3613b9abca5ceb66a5d418865dec04dfec76a48b"),
        (_TABLES, "1_test.jsonl", "9c3d1977dbea946b0565816b16a76996d9d5c4eaa65488a8aa9c90923ad758fb"),
        (_TABLES, "2_test.jsonl", "ea36467d49e3ce1af54af40d7901759324e020e988f5552b19135924abd41e8e"),
        (_TABLES, "3_test.jsonl", "a01dce5be4c51fe7f853090086d8bf6dfe192a3dea2a2589c6d5673f09f974bc"),
        (_TABLES, "4_test.jsonl", "f331dc440686d1927e36d32711b00a81f70b86fd3f292faab2f7da98fa1885a2"),
        (_TABLES, "5_test.jsonl", "5289459522a410dc8cbb3fa148170e81c6c726ff854655d9346d1269bf748700"),
    )
)
LOWEST_RELEVANT = 1
QUERY_TABLES = 6  # for each keyword query
CANDIDATES = 5  # of each label, for each query table
MOST_DEV_QUERY_TABLES = 10  # or one keyword query would supply most development pairs

_CARD = DatasetCard(
    description="Wikipedia tables. Two are similar if both were judged relevant to one keyword query.",
    source="Zhang and Balog 2018, https://github.com/iai-group/www2018-table, with the tables from "
    "https://github.com/Zhiyu-Chen/SIGIR2020-BERT-Table-Search",
    licence="None stated",
    labelled_by="Three people judged tables against keyword queries; the labels of pairs are derived",
    caveats=(
        "Not the TabSim paper's Wikipedia corpus (that is tablenet), so its figures aren't comparable.",
        "Nobody judged the pairs: two tables that answer one query may have little else in common.",
        "Every pair of a keyword query draws on the same few tables, so random folds leak heavily.",
    ),
)


class Wikipedia(Dataset):
    """WikiTables, paired within keyword queries."""

    card = _CARD

    def load(self) -> TableCorpus:
        """Downloaded and prepared on first use."""
        return cached("wikipedia", TableCorpus, lambda: board(*read_collection(*fetch(*SOURCES))))


class WikipediaDev(Dataset):
    """The keyword queries and tables that `Wikipedia` leaves out."""

    card = _CARD.model_copy(
        update={
            "development": True,
            "description": "For designing methods: the keyword queries that wikipedia leaves out.",
            "caveats": (*_CARD.caveats, "Small, with fewer candidates a query: its scores are noisy."),
        }
    )

    def load(self) -> TableCorpus:
        """Downloaded and prepared on first use."""
        return cached("wikipedia-dev", TableCorpus, lambda: development(*read_collection(*fetch(*SOURCES))))


def read_collection(queries: Path, qrels: Path, *table_files: Path) -> tuple[dict[str, Table], Judgments]:
    """The tables by id, and the grades by keyword query."""
    keywords = dict(line.strip().split(maxsplit=1) for line in queries.read_text("utf-8").splitlines())
    judgments: dict[str, dict[str, int]] = defaultdict(dict)
    for line in qrels.read_text("utf-8").splitlines():
        number, _, table, grade = line.split()
        judgments[keywords[number]][table] = int(grade)
    records = (json.loads(line) for path in table_files for line in path.read_bytes().splitlines())
    return {each["docid"]: _table(json.loads(each["table"]["raw_json"])) for each in records}, judgments


def board(tables: Mapping[str, Table], judgments: Judgments) -> TableCorpus:
    """A fixed sample of the implied pairs, from each keyword query that has enough tables."""
    implied, dropped = pairs_from_judgments(judgments, LOWEST_RELEVANT)
    pairs = _sample(implied, CANDIDATES, QUERY_TABLES, QUERY_TABLES)
    dropped["keyword queries with too few tables"] = len(judgments) - len({pair.group for pair in pairs})
    return corpus_of(tables, pairs, dropped)


def development(tables: Mapping[str, Table], judgments: Judgments) -> TableCorpus:
    """From the keyword queries that the board doesn't use, without any of its tables."""
    on_board = board(tables, judgments)
    taken_keywords = {pair.group for pair in on_board.pairs}
    taken_grids = {table.rows for table in on_board.tables.values()}
    left = {keywords: graded for keywords, graded in judgments.items() if keywords not in taken_keywords}
    unseen = {
        keywords: {name: grade for name, grade in graded.items() if tables[name].rows not in taken_grids}
        for keywords, graded in left.items()
    }
    implied, dropped = pairs_from_judgments(unseen, LOWEST_RELEVANT)
    pairs = _sample(implied, fewest_candidates=1, fewest_queries=1, most_queries=MOST_DEV_QUERY_TABLES)
    dropped["judged tables that are on the board"] = sum(len(left[each]) - len(unseen[each]) for each in left)
    dropped["keyword queries with too few tables"] = len(left) - len({pair.group for pair in pairs})
    return corpus_of(tables, pairs, dropped)


def _sample(
    implied: Iterable[Pair], fewest_candidates: int, fewest_queries: int, most_queries: int
) -> list[Pair]:
    """Query tables for each keyword query that has enough of them. A table is a query at most once."""
    lists: dict[str, dict[str, list[Pair]]] = defaultdict(lambda: defaultdict(list))
    for pair in implied:
        lists[pair.group][pair.query].append(pair)
    pairs: list[Pair] = []
    for keywords, by_query in lists.items():
        free = shuffled(by_query.keys() - {pair.query for pair in pairs}, keywords)
        offered = (_balanced(by_query[query]) for query in free)
        usable = [chosen for chosen in offered if len(chosen) >= 2 * fewest_candidates]
        if len(usable) >= fewest_queries:
            pairs += [pair for chosen in usable[:most_queries] for pair in chosen]
    return pairs


def _balanced(pairs: Sequence[Pair]) -> list[Pair]:
    """As many similar candidates as dissimilar ones."""
    by_candidate = {pair.candidate: pair for pair in pairs}
    mixed = [by_candidate[name] for name in shuffled(by_candidate, pairs[0].query)]
    similar, dissimilar = ([pair for pair in mixed if pair.label == label] for label in (True, False))
    count = min(CANDIDATES, len(similar), len(dissimilar))
    return similar[:count] + dissimilar[:count]


def _table(record: Mapping[str, Any]) -> Table:
    titles = dict.fromkeys(_plain(record.get(key) or "") for key in ("pgTitle", "caption"))
    rows = [[_plain(cell) for cell in row] for row in (record["title"], *record["data"]) if row]
    return Table.of(rows or [[""]], ": ".join(filter(None, titles)))


def _plain(text: str) -> str:
    """A link reads `[target|text]`."""
    unlinked = re.sub(r"\[[^\[\]|]*\|([^\[\]]*)\]", r"\1", text)
    untagged = re.sub(r"</?[a-zA-Z][^<>]*>", " ", unlinked)
    return " ".join(html.unescape(untagged).split())
