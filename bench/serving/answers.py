"""What `compare`, `search` and `groups` return. Each converts to a DataFrame, and shows in a notebook."""

from __future__ import annotations

import html
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from twinbench.core.table import Table
from twinbench.serving.relations.explanation import Explanation
from twinbench.serving.relations.groups import Group

if TYPE_CHECKING:
    import pandas as pd

    from twinbench.serving.joins.between import Join

TableLike: TypeAlias = "str | os.PathLike[str] | Table | pd.DataFrame"

_ROWS_SHOWN = 60


class Tabular:
    """A result that is a list of rows."""

    fields: ClassVar[tuple[str, ...]]  # the columns of an empty one

    def records(self) -> list[dict[str, Any]]:
        """The rows, as JSON values by column."""
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        """The rows, as a DataFrame."""
        import pandas as pd

        records = self.records()
        return pd.DataFrame(records) if records else pd.DataFrame(columns=list(self.fields))

    def _caption(self) -> str:
        return ""

    def _repr_html_(self) -> str:
        records = self.records()
        head = "".join(f"<th>{name}</th>" for name in (records[0] if records else self.fields))
        rows = (
            "".join(f"<td>{html.escape(_shown(value))}</td>" for value in record.values())
            for record in records[:_ROWS_SHOWN]
        )
        more = f"<p>{_ROWS_SHOWN} of {len(records):,} rows</p>" if len(records) > _ROWS_SHOWN else ""
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self._caption())}</p>'
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}</div>"
        )


def _shown(value: object) -> str:
    if isinstance(value, list):  # of differences, or of matching columns
        return ", ".join(each.get("text") or f"{each['left']} = {each['right']}" for each in value)
    return f"{value:.3f}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class _Verdict:
    score: float
    similar: bool | None
    threshold: float | None


@dataclass(frozen=True)
class Comparison(Explanation, _Verdict, Tabular):
    """A method's score for two tables, and an `Explanation`'s fields. Its rows are the matching columns.

    Attributes:
        score: Higher is more similar.
        similar: Whether the score is above the threshold. None for an untrained method, which has none.
        threshold: The one that training chose.
        joins: The columns whose values are in a key of the other table. A duplicate has none.
    """

    joins: list[Join]

    fields = ("left", "right", "score", "left_position", "right_position")

    def records(self) -> list[dict[str, Any]]:
        """A record for each pair of matching columns."""
        return [asdict(each) for each in self.columns]

    def _caption(self) -> str:
        verdict = {None: "", True: " (similar)", False: " (dissimilar)"}[self.similar]
        differences = "".join(f"; {each.text}" for each in self.differences)
        joins = "".join(f"; {each.summary()}" for each in self.joins)
        return f"Score {self.score:.3f}{verdict}. {self.summary()}{differences}{joins}"


@dataclass(frozen=True)
class Hit:
    """An indexed table, by its path in the indexed folder, and its score for the query."""

    table: str
    score: float

    def record(self) -> dict[str, Any]:
        """The hit's fields as JSON values."""
        return asdict(self)


@dataclass(frozen=True)
class ExplainedHit(Explanation, Hit):
    """A `Hit` with the fields of an `Explanation`, in which the query is the first table.

    Attributes:
        source: What has become of the table since it was indexed: `unchanged`; `edited`, and explained as it
            is now; or `deleted`, `unreadable` or `unchecked`, explained as it was, and never `exact`.
    """

    source: str

    def summary(self) -> str:
        """The relation and the rows, in a line."""
        note = "" if self.source == "unchanged" else f" [{self.source} since it was indexed]"
        return super().summary() + note


class SearchResult(list[Hit], Tabular):
    """The hits for one query, the best first. `query` is its text or path, or else its position."""

    fields = ("table", "score")

    def __init__(self, hits: Iterable[Hit] = (), query: str | int = 0) -> None:
        super().__init__(hits)
        self.query = query

    def records(self) -> list[dict[str, Any]]:
        """A record for each hit."""
        return [hit.record() for hit in self]


class SearchResults(list[SearchResult], Tabular):
    """A result for each of several queries, in their order."""

    fields = ("query", "table", "score")

    def records(self) -> list[dict[str, Any]]:
        """A record for each hit of each query."""
        return [{"query": result.query, **record} for result in self for record in result.records()]


class Groups(list[Group], Tabular):
    """The duplicates, the subsets and then the unionable groups, each from the largest down.

    Attributes:
        left_out: By name, the tables that aren't as they were indexed: `edited`, `deleted` or `unreadable`.
        unchecked: If the whole source is gone or out of reach, the reason.
    """

    fields = ("group", "relation", "exact", "table", "member", "to", "rows", "different_rows")

    def __init__(
        self,
        groups: Iterable[Group] = (),
        left_out: Mapping[str, str] | None = None,
        unchecked: str | None = None,
    ) -> None:
        super().__init__(groups)
        self.left_out, self.unchecked = dict(left_out or {}), unchecked

    def records(self) -> list[dict[str, Any]]:
        """A record for each table of each group, with the group's number from 1 and the table's relation."""
        return [
            {
                "group": number,
                "relation": group.relation,
                "exact": group.exact,
                "table": member.table,
                "member": member.relation,
                "to": member.to,
                "rows": member.rows,
                "different_rows": member.different_rows,
            }
            for number, group in enumerate(self, 1)
            for member in group.members
        ]
