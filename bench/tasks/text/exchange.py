"""Exporting a lake with texts as its queries. Rankings are read as in the search task."""

from collections.abc import Iterable
from typing import Any

from twinbench.tasks.search.exchange import ExternalRanking, SearchExchange
from twinbench.tasks.search.types import SearchCorpus


class ExternalTextRanking(ExternalRanking):
    """A ranking from another program. twinbench judged it, and can't check what the program was shown."""

    @classmethod
    def takes_text(cls) -> bool:
        """The other program has answered the texts already."""
        return True


class TextExchange(SearchExchange):
    """The files of the search task, except that a line of queries.jsonl holds a text."""

    stand_in = ExternalTextRanking

    def query_records(self, corpus: SearchCorpus) -> Iterable[dict[str, Any]]:
        """Where only some tables are ranked for a text, they are listed as its `candidates`."""
        records: dict[str, dict[str, Any]] = {}
        ignored: dict[str, set[int]] = {}
        for query, text in zip(corpus.queries, corpus.asked, strict=True):
            records[query.id] = {"id": query.id, "text": text}
            # One text may stand for several queries.
            ignored.setdefault(query.id, set(query.ignored)).intersection_update(query.ignored)
        for key, positions in ignored.items():
            if positions:
                ids = enumerate(corpus.contents.ids)
                records[key]["candidates"] = [table for position, table in ids if position not in positions]
        return records.values()
