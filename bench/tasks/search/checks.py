"""The contract test of a retriever."""

from collections.abc import Sequence

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.awkward_tables import AWKWARD_TABLES
from twinbench.core.checks import CAPTIONS_CHANGE, ContractViolation, Trial, recaptioned, require_same
from twinbench.core.table import Table
from twinbench.tasks.search.contract import Retriever
from twinbench.tasks.search.indexing import IndexedRetriever, LakeReadings
from twinbench.tasks.search.ranking import checked_search
from twinbench.tasks.search.types import Queries, SearchCorpus

# How many of the demo's tables and queries are used, and a small k to compare with a large one.
_TABLES, _QUERIES, _FEW = 24, 3, 4


def check(trial: Trial[SearchCorpus, Retriever], awkward: Queries = AWKWARD_TABLES) -> None:
    """Answers must be well formed, repeatable, independent of the batch, and the best for any k."""
    lake = [*trial.corpus.lake[:_TABLES], *AWKWARD_TABLES]
    queries = [*trial.sample_inputs[:_QUERIES], *awkward]
    indexes = {id(each): _indexed(each, lake) for each in (trial.fitted, *trial.copies.values())}

    def answer(retriever: Retriever, asked: Queries) -> Floats:
        return _scores(indexes[id(retriever)].retriever, asked, len(lake))

    scores = trial.repeatable_answers(answer, queries, "a query is asked alone")
    index = indexes[id(trial.fitted)]
    for hits, row in zip(checked_search(index.retriever, queries, _FEW, len(lake)), scores, strict=True):
        require_same(hits.scores, np.sort(row)[::-1][: len(hits.scores)], "fewer hits are asked for")
        if len(hits.scores) < min(_FEW, int(np.isfinite(row).sum())):
            raise ContractViolation("search() gives fewer than k hits, though it finds more for a larger k.")
    _check_any_lake(index, trial.fitted, lake, queries, scores)
    if trial.fitted_on_other_captions is not None:
        other = _indexed(trial.fitted_on_other_captions, list(map(recaptioned, lake)))
        changed = [query if isinstance(query, str) else recaptioned(query) for query in queries]
        require_same(scores, _scores(other.retriever, changed, len(lake)), CAPTIONS_CHANGE)


def _check_any_lake(
    index: IndexedRetriever, fitted: Retriever, lake: list[Table], queries: Queries, scores: Floats
) -> None:
    """A second lake replaces the first, its order doesn't count, and it may be a single table."""
    backwards = _indexed(fitted, lake[::-1])
    index.retriever.open_index(backwards.folder)
    require_same(
        scores, _scores(index.retriever, queries, len(lake))[:, ::-1], "the lake's order is reversed"
    )
    for table in (lake[0], Table.of([[""]])):
        single = _indexed(fitted, [table])
        _scores(single.retriever, queries[:1], 1)


def _indexed(retriever: Retriever, lake: Sequence[Table]) -> IndexedRetriever:
    return IndexedRetriever(retriever, LakeReadings(retriever, lake))


def _scores(retriever: Retriever, queries: Queries, size: int) -> Floats:
    """Every score, as an array of (queries, tables). A table that isn't returned has -inf."""
    scores = np.full((len(queries), size), -np.inf)
    for row, hits in zip(scores, checked_search(retriever, queries, size + 1, size), strict=True):
        row[hits.positions] = hits.scores
    return scores
