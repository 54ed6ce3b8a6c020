"""The text task's declaration."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from twinbench.core.checks import Trial
from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.core.task import Exchange
from twinbench.tasks.search.contract import Retriever
from twinbench.tasks.search.metrics import BY_KIND, METRICS
from twinbench.tasks.search.task import SearchTask
from twinbench.tasks.search.types import SearchCorpus

AWKWARD_TEXTS = (
    "",
    "?",
    "the of and",
    "zxqv wvut",
    'NOT "a* (b\\ OR c:\x00',
    "Сколько осадков выпало в 2020 году?",
    "東京の人口",
    "water " * 2000,
)
# Most queries have one relevant table, so precision at ten says next to nothing.
_HEADLINE = {
    "ndcg_at_10",
    "recall_at_10",
    "recall_at_100",
    "map_at_10",
    "ms_per_table",
    "ms_per_query",
    "index_mb",
}
_MEANINGS = {"ms_per_query": "Finding the ten best for a text."}


class TextTask(SearchTask):
    """Which tables of a lake answer these keywords, or this question? Each query's ranking is judged."""

    name = "text"
    title = "Text search"
    question = "Which tables of a lake answer these keywords, or this question?"
    protocol = 1
    metrics = tuple(
        replace(metric, headline=metric.name in _HEADLINE, meaning=_MEANINGS.get(metric.name, metric.meaning))
        for metric in METRICS
        if metric.name not in BY_KIND.values()
    )
    demo = "demo-text"

    def adapt(self, prepared: Method) -> Retriever:
        """As for search. One that can't take a text says so before it is fitted."""
        retriever = super().adapt(prepared)
        if not retriever.takes_text():
            raise UserError("This method can't search by a text.")
        return retriever

    def check(self, trial: Trial[SearchCorpus, Retriever]) -> None:
        """A retriever's contract, with texts for its queries."""
        from twinbench.tasks.search.checks import check

        check(trial, AWKWARD_TEXTS)

    def tables_under_test(self, corpus: SearchCorpus) -> Iterable[Table]:
        """The lake."""
        return corpus.lake

    @property
    def exchange(self) -> Exchange:
        """JSON Lines out, a TREC run in."""
        from twinbench.tasks.text.exchange import TextExchange

        return TextExchange()


TASK = TextTask()
