"""How a query relates to the tables that a search found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.serving.answers import ExplainedHit, Hit, TableLike
from twinbench.serving.index.freshness import check_sources
from twinbench.serving.index.snapshot import Snapshot
from twinbench.serving.relations.all_rows import rows_behind
from twinbench.serving.relations.explaining import explain
from twinbench.serving.relations.explanation import Explanation, TableDifference
from twinbench.serving.relations.files import with_file_differences
from twinbench.serving.relations.matcher import Matcher


def explained_hits(
    source: TableLike,
    query: Table,
    hits: Sequence[Hit],
    snapshot: Snapshot,
    matcher: Matcher,
    encoding: str | None,
) -> list[Hit]:
    """Each hit as an `ExplainedHit`. Its source is checked, since people delete by these verdicts."""
    check = check_sources(snapshot, [hit.table for hit in hits])
    explained: list[Hit] = []
    for hit in hits:
        state = "unchecked" if check.unchecked else check.changed.get(hit.table, "unchanged")
        explanation = _explanation(query, hit.table, state, snapshot, matcher)
        encodings = encoding, snapshot.record.encoding
        explanation = with_file_differences(explanation, source, snapshot.reference(hit.table), encodings)
        explained.append(ExplainedHit(hit.table, hit.score, **vars(explanation), source=state))
    return explained


def _explanation(query: Table, name: str, state: str, snapshot: Snapshot, matcher: Matcher) -> Explanation:
    table = snapshot.table(snapshot.origin(name).position)
    if state not in ("unchanged", "edited"):
        found = explain(query, table, matcher)
        cause = "couldn't be checked" if state == "unchecked" else f"is now {state}"
        warning = TableDifference("unseen", 0, f"the second {cause}, and was compared as it was indexed")
        return replace(found, exact=False, differences=[warning, *found.differences])
    if state == "edited" or (table.sampled_from and table.exact_digest is None):
        return explain(query, snapshot.read_source(name, Cap(every_row=True)), matcher)
    return explain(query, table, matcher, rows_behind(table, partial(snapshot.read_source, name)))
