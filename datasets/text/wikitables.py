"""WikiTables: keyword queries with graded judgments, and its authors' three rankings."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from twinbench.core.contracts import Corpus, Dataset
from twinbench.datasets.download import RemoteFile, fetch, github_url
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.tables.wikipedia import SOURCES, Wikipedia, read_collection
from twinbench.tasks.text.types import TextCorpus, TextQuery

_ORIGIN = ("iai-group/www2018-table", "ae156771cacc252031d74d61380e09bc1e838bc3")
RANKINGS = {
    system: RemoteFile("wikipedia", name, github_url(*_ORIGIN, f"rankings/{name}"), checksum)
    for system, name, checksum in (
        ("STR", "STR.txt", "6799b8a3bfee3bf59526a44e19a1460094c2b77b5cf207c0fddf50d984d9295f"),
        ("LTR", "LTR.txt", "837ba5cf16afbc3f1e5f9f269a5219bd9e0508c8bb95ae73e3d69d37f37e578a"),
        (
            "Multi-field",
            "multi_field.txt",
            "7ce8c315decd428d4ac51ba8bb5bba715fae596d3faec464d782c08ea13505ee",
        ),
    )
}


class WikiTables(Dataset):
    """Each query ranks only the tables that were judged for it, as its authors did."""

    card = Wikipedia.card.model_copy(
        update={
            "description": "Keyword queries, each with about fifty judged Wikipedia tables to rank.",
            "labelled_by": "Three people judged tables against the keyword queries",
            "caveats": (
                "Only a query's judged tables are ranked, so recall at 100 says nothing.",
                "3 of the 60 queries have no relevant table, and are left out. Published figures count them "
                "as 0: multiply ours by 57/60 to compare.",
                "STR and LTR learned from these judgments, by cross-validation.",
            ),
        }
    )

    def load(self) -> Corpus:
        """Grades are 1 and 2, and the group is the query."""
        return cached_lake("wikitables", _board, kind=TextCorpus)


def _board(folder: Path) -> TextCorpus:
    paths = fetch(*SOURCES, *RANKINGS.values())
    tables, judgments = read_collection(*paths[: len(SOURCES)])
    numbered = (line.strip().split(maxsplit=1) for line in paths[0].read_text("utf-8").splitlines())
    queries = [TextQuery(number, words, judgments[words], judged_only=True) for number, words in numbered]
    quoted = dict(zip(RANKINGS, map(_ranking, paths[len(SOURCES) :]), strict=True))
    return TextCorpus.of_texts(tables, queries, quoted=quoted, folder=folder)


def _ranking(run: Path) -> Mapping[str, list[str]]:
    """In the order that trec_eval gives it: by falling score, and among equal scores by falling name."""
    scored = defaultdict(list)
    for query, _, table, _, score, _ in map(str.split, run.read_text("utf-8").splitlines()):
        scored[query].append((float(score), table))
    return {query: [table for _, table in sorted(hits, reverse=True)] for query, hits in scored.items()}
