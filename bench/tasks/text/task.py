"""The text task's declaration."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.breakdowns import table_properties
from twinbench.core.checks import Trial
from twinbench.core.contracts import Config, Method
from twinbench.core.table import Table
from twinbench.core.task import Exchange
from twinbench.tasks.search.contract import Retriever
from twinbench.tasks.search.metrics import BY_KIND, METRICS
from twinbench.tasks.search.table_retriever import LexicalMethod
from twinbench.tasks.search.task import SearchTask
from twinbench.tasks.search.types import SearchCorpus
from twinbench.tasks.tables.contract import TableEmbedder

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
    binned_by = "A query counts by the mean of its relevant tables."
    demo = "demo-text"
    extends_contract = True

    def serves(self, method: type[Method]) -> bool:
        """A method can enter if it defines search_text(), embed_texts() or text_features()."""
        if issubclass(method, Retriever):
            return method.takes_text()
        if own_retriever := getattr(method, "retriever_class", None):
            return self.serves(own_retriever())
        embeds = issubclass(method, TableEmbedder) and hasattr(method, "embed_texts")
        return embeds or (issubclass(method, LexicalMethod) and hasattr(method, "text_features"))

    def version_of(self, method: type[Method]) -> int:
        """A `search_revision` concerns tables as queries alone."""
        return method.version

    def options_for(self, method: type[Method]) -> type[Config]:
        """There are no options, since the hits of a text aren't expanded."""
        return Config

    def refusal(self, method: type[Method], name: str, dataset: str) -> str:
        """If the method can search by a table, the message says that it can't take a text."""
        if not super().serves(method):
            return super().refusal(method, name, dataset)
        return (
            f"'{name}' can't take a text, and the queries of '{dataset}' are texts. Use a method that can, "
            "such as sketch, bm25 or minilm, or give your own a retriever with search_text()."
        )

    def check(self, trial: Trial[SearchCorpus, Retriever]) -> None:
        """Run the contract test of a retriever, with texts as its queries."""
        from twinbench.tasks.search.checks import check

        check(trial, AWKWARD_TEXTS)

    def tables_under_test(self, corpus: SearchCorpus) -> Iterable[Table]:
        """Only the lake holds tables, since the queries are texts."""
        return corpus.lake

    def query_properties(self, corpus: SearchCorpus) -> Floats:
        """A text has no rows or columns, so it takes the mean properties of its relevant tables."""
        lake = corpus.lake
        relevant = {position for query in corpus.queries for position in query.relevant}
        properties = {position: table_properties(lake[position]) for position in relevant}
        return np.array(
            [np.mean([properties[each] for each in query.relevant], axis=0) for query in corpus.queries]
        )

    @property
    def exchange(self) -> Exchange:
        """The files that hold a lake, its texts and a run."""
        from twinbench.tasks.text.exchange import TextExchange

        return TextExchange()


TASK = TextTask()
