"""A lake with keywords or questions as its queries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.search.types import NamedTables, Query, SearchCorpus


@dataclass(frozen=True)
class TextQuery:
    """Keywords or a question, and its judgments.

    Attributes:
        id: Its name, which no other query may have. Rankings from other programs may use it.
        text: What a retriever is given.
        grades: By id, each table's gain in NDCG. One with 0, or with none, is irrelevant.
        group: The unit of the bootstrap. By default the query is alone in its own.
        kind: A result also holds the scores of each kind of query.
        judged_only: Whether only the tables in `grades` are ranked for it.
    """

    id: str
    text: str
    grades: Mapping[str, float]
    group: str | None = None
    kind: str = ""
    judged_only: bool = False


def stored_text(text: str) -> Table:
    """A corpus holds a text as the caption of an empty table, so that all of search's rules apply to it."""
    return Table.of([[""]], text)


class TextCorpus(SearchCorpus):
    """A lake with judged texts. Make one with `TextCorpus.of_texts`."""

    task: ClassVar[str] = "text"

    @classmethod
    def of_texts(
        cls,
        tables: NamedTables,
        queries: Iterable[TextQuery],
        *,
        dropped: Mapping[str, int] | None = None,
        quoted: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
        notes: Sequence[str] = (),
        folder: Path | None = None,
    ) -> Self:
        """Pack a lake and its queries. The other arguments are those of `SearchCorpus.of`."""
        texts: dict[str, Table] = {}
        judged = []
        for query in queries:
            if query.id in texts:
                raise UserError(f"Two queries have the id '{query.id}'. Give each its own.")
            texts[query.id] = stored_text(query.text)
            judged.append(
                Query(query.id, query.grades, query.group, kind=query.kind, judged_only=query.judged_only)
            )
        return cls.of(tables, judged, texts, dropped=dropped, quoted=quoted, notes=notes, folder=folder)

    @property
    def asked(self) -> list[str]:
        """The text of each query."""
        return [table.caption for table in self.query_tables]

    def _records_of_texts(self) -> set[int]:
        return {query.record for query in self.queries}
