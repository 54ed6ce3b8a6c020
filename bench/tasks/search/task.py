"""The search task's declaration."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.breakdowns import table_properties
from twinbench.core.checks import Trial
from twinbench.core.contracts import Config, Method
from twinbench.core.perturbations import Perturbation
from twinbench.core.sequences import Lazy, sample
from twinbench.core.table import Table
from twinbench.core.task import Clock, Evaluation, Exchange, Fold, Quoted, Task, VectorReader
from twinbench.core.traits import Traits
from twinbench.tasks.search.audit import audit
from twinbench.tasks.search.contract import Retriever
from twinbench.tasks.search.indexing import IndexedRetriever, kept_readings, timed_index
from twinbench.tasks.search.metrics import MAIN, METRICS, TOP, from_counts
from twinbench.tasks.search.options import for_saved_model, search_options
from twinbench.tasks.search.ranking import ask, rankings
from twinbench.tasks.search.record import RECORD_TYPES, SearchAudit
from twinbench.tasks.search.types import SearchCorpus
from twinbench.tasks.tables.contract import TableMethod

if TYPE_CHECKING:
    import pandas as pd

TIMED_QUERIES = 20
CHECKED_TABLES = 200  # for whether a method can read the lake
# These modules are imported by name, since methods lie in a higher layer than tasks.
_ADAPTERS = "twinbench.methods.search.adapters"
_EXPANSION = "twinbench.methods.search.expansion"


class SearchTask(Task[SearchCorpus, Retriever, Config]):
    """Which tables of a whole lake are most like this one? Each query's ranking is judged."""

    name = "search"
    title = "Table search"
    question = "Which tables of a whole lake are most like this one?"
    protocol = 1
    metrics = METRICS
    main_metric = MAIN
    latency_metric = "ms_per_query"
    splits = ("lake",)  # the lake is unlabelled training data, and every query is tested
    errors_listed = "The queries that the method ranked worst"
    record_types = RECORD_TYPES
    binned_by = "A query counts by its own table."
    demo = "demo-lake"
    options = Config
    step_options = ("expand",)

    def serves(self, method: type[Method]) -> bool:
        """Retrievers can enter, and so can every table method."""
        return method.task in (Retriever.task, TableMethod.task)

    def adapt(self, prepared: Method) -> Retriever:
        """Return a retriever as it is, and wrap a table method in its adapter."""
        if isinstance(prepared, Retriever):
            return prepared
        retriever: Retriever = resolve_name(f"{_ADAPTERS}:retriever_for")(prepared)
        return retriever

    def version_of(self, method: type[Method]) -> int:
        """The method's `version` plus its `search_revision`."""
        return method.version + int(getattr(method, "search_revision", 0))

    def options_for(self, method: type[Method]) -> type[Config]:
        """The only option is `expand`, and the method decides its default."""
        return search_options(method)

    def options_for_saved_model(self, method: type[Method]) -> type[Config]:
        """For a saved model, `expand` is off by default."""
        return for_saved_model(self.options_for(method))

    def with_options(self, method: Retriever, options: Config) -> Retriever:
        """Wrap the retriever in expansion by neighbours, if `expand` says so."""
        if getattr(options, "expand", False):
            method = resolve_name(f"{_EXPANSION}:expanded")(method)
        return method

    def adapter_modules(self, method: type[Method]) -> Sequence[str]:
        """The expansion, the adapters, and the first stage of a method that re-ranks."""
        if method.task == Retriever.task:
            return [_EXPANSION]
        return [_EXPANSION, *resolve_name(f"{_ADAPTERS}:modules_behind")(method)]

    def stated_traits(self, method: type[Method]) -> Traits:
        """A table method that only scores pairs has a first stage."""
        traits = super().stated_traits(method)
        if method.task == Retriever.task:
            return traits
        return traits.model_copy(update={"first_stage": resolve_name(f"{_ADAPTERS}:first_stage_of")(method)})

    def traits_on_board(self, traits: Traits) -> Traits:
        """A lake gives no method any labels, and the first stage reads captions for the second."""
        reads_captions = traits.reads_captions or traits.first_stage is not None
        return traits.model_copy(update={"needs_labels": False, "reads_captions": reads_captions})

    def check(self, trial: Trial[SearchCorpus, Retriever]) -> None:
        """Run the contract test of a retriever."""
        from twinbench.tasks.search.checks import check

        check(trial)

    def audit(self, corpus: SearchCorpus) -> SearchAudit:
        """Count the lake's duplicates and relevant tables, and work out each metric's ceiling."""
        return audit(corpus)

    def groups(self, corpus: SearchCorpus) -> list[str]:
        """The group of each query."""
        return [query.group for query in corpus.queries]

    def perturbation_refusal(self, perturbation: Perturbation) -> str | None:
        """No perturbation invalidates a lake's judgments."""
        return None

    def tables_under_test(self, corpus: SearchCorpus) -> Iterable[Table]:
        """The lake and the queries, decoded one by one."""
        return chain(corpus.lake, corpus.query_tables)

    def tested_tables_by_kind(self, corpus: SearchCorpus) -> Mapping[str, Sequence[Table]]:
        """The queries and their answers count apart, or the rest of the lake would dilute a leak."""
        relevant = sorted({position for query in corpus.queries for position in query.relevant})
        return {
            "relevant tables": Lazy(corpus.lake.__getitem__, relevant),
            "query tables": corpus.query_tables,
        }

    def predict_from_vectors(
        self, method: Any, corpus: SearchCorpus, folds: Sequence[Fold], options: Config, read: VectorReader
    ) -> list[pd.DataFrame]:
        """Where every query is a table of the lake, the queries need no vectors of their own."""
        table_ids, query_ids = corpus.contents.ids, [query.id for query in corpus.queries]
        by_record = dict(zip(corpus.contents.records, table_ids, strict=True))
        all_in_lake = all(query.record in by_record for query in corpus.queries)
        stand_ins = {query.id: by_record[query.record] for query in corpus.queries} if all_in_lake else {}
        vectors = read([*table_ids, *query_ids], stand_ins)

        tables = (table.digest for table in corpus.lake)
        queries = (each.digest if isinstance(each, Table) else each for each in corpus.asked)
        method.table_vectors = dict(zip(tables, vectors[: len(table_ids)], strict=True))
        method.query_vectors = dict(zip(queries, vectors[len(table_ids) :], strict=True))
        retriever = self.with_options(self.adapt(method), options)
        return [self.predict(retriever, corpus, fold) for fold in folds]

    def quoted(self, corpus: SearchCorpus) -> Sequence[Quoted]:
        """The rankings that the corpus's authors published."""
        if not corpus.contents.quoted:
            return ()
        from twinbench.tasks.search.exchange import quoted_runs

        return quoted_runs(corpus)

    @property
    def exchange(self) -> Exchange:
        """The files that hold a lake, its queries and a run."""
        from twinbench.tasks.search.exchange import SearchExchange

        return SearchExchange()

    def fit(self, method: Retriever, corpus: SearchCorpus, fold: Fold) -> None:
        """Fit the retriever on the lake's tables, without any judgment."""
        method.fit(corpus.lake)

    def predict(self, method: Retriever, corpus: SearchCorpus, fold: Fold) -> pd.DataFrame:
        """Index the lake, and rank it for each query."""
        from twinbench.tasks.search.raw import frame_of

        method.require_readable(sample(corpus.lake, CHECKED_TABLES))
        index = IndexedRetriever(method, kept_readings(method, corpus))
        return frame_of(rankings(index.retriever, corpus), corpus)

    def workload(
        self, method: Retriever, corpus: SearchCorpus, fold: Fold
    ) -> tuple[Callable[[Any], object], list[Any]]:
        """Latency is that of finding the ten best for a sample of queries. The call needs an open index."""
        queries = list(sample(corpus.asked, TIMED_QUERIES))
        return lambda batch: ask(method, batch, TOP), queries

    def measure(self, method: Retriever, corpus: SearchCorpus, fold: Fold, clock: Clock) -> dict[str, float]:
        """The costs of a query, and of the index."""
        index, ms_per_table = timed_index(method, corpus, clock)
        latency = super().measure(index.retriever, corpus, fold, clock)
        return latency | {"ms_per_table": ms_per_table, "index_mb": index.megabytes}

    def evaluate(
        self,
        corpus: SearchCorpus,
        split: str,
        outputs: Sequence[tuple[Fold, pd.DataFrame]],
        method: type[Any],
        options: Config,
    ) -> Evaluation:
        """Each metric is a mean over queries."""
        from twinbench.tasks.search.evaluation import evaluate

        [(_, raw)] = outputs
        return evaluate(corpus, raw, self.query_properties(corpus))

    def query_properties(self, corpus: SearchCorpus) -> Floats:
        """What puts each query in a breakdown's bins: the table_properties() of its table."""
        return np.array([table_properties(table) for table in corpus.query_tables])

    def metrics_from_counts(self, counts: Mapping[str, Floats]) -> dict[str, Floats]:
        """Every quality metric."""
        return from_counts(counts)


TASK = SearchTask()
