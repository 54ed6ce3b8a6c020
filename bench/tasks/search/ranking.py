"""Ask a retriever for a corpus's rankings. It sees each query's table or text, and nothing else of it."""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.errors import UserError
from twinbench.core.sequences import batches
from twinbench.core.table import Table
from twinbench.core.wording import counted
from twinbench.tasks.search.contract import Hits, Retriever
from twinbench.tasks.search.metrics import DEPTH, Judged, judge
from twinbench.tasks.search.types import JudgedQuery, Queries, SearchCorpus

# How many hits are asked for at first. It is more than DEPTH, so that one call usually leaves enough once the
# ignored tables are out, and shows where a tie ends.
ASKED = 120


def ask(retriever: Retriever, queries: Queries, k: int) -> Sequence[tuple[Ints, Floats]]:
    """Call search() for tables, or search_text() for texts."""
    if queries and isinstance(queries[0], str):
        return retriever.search_text(cast(Sequence[str], queries), k)
    return retriever.search(cast(Sequence[Table], queries), k)


def checked_search(retriever: Retriever, queries: Queries, k: int, lake_size: int) -> list[Hits]:
    """Call ask(), and raise UserError if the answer breaks the contract."""
    call = "search_text" if queries and isinstance(queries[0], str) else "search"
    answers = ask(retriever, queries, k)
    return _checked_answers(answers, f"{type(retriever).__name__}.{call}", len(queries), k, lake_size)


def checked_neighbours(
    retriever: Retriever, readings: Sequence[bytes], positions: Ints, k: int
) -> list[Hits]:
    """Call neighbours(), and raise UserError if its answer breaks the contract."""
    answers = retriever.neighbours(readings, positions, k)
    return _checked_answers(
        answers, f"{type(retriever).__name__}.neighbours", len(positions), k, len(readings)
    )


def _checked_answers(
    answers: Sequence[tuple[Ints, Floats]], call: str, queries: int, k: int, lake_size: int
) -> list[Hits]:
    try:
        if len(answers) != queries:
            asked = counted(queries, "query", "queries")
            raise ValueError(f"it gave {counted(len(answers), 'answer')} to {asked}")
        return [_checked(*map(np.asarray, answer), k=k, lake_size=lake_size) for answer in answers]
    except (TypeError, ValueError) as error:
        raise UserError(f"{call}() must return (positions, scores) for each query: {error}.") from error


def _checked(positions: np.ndarray, scores: np.ndarray, *, k: int, lake_size: int) -> Hits:
    if positions.ndim != 1 or positions.shape != scores.shape or len(positions) > k:
        raise ValueError(f"for k={k} their shapes are {positions.shape} and {scores.shape}")
    if len(positions) and (
        positions.dtype.kind not in "iu" or positions.min() < 0 or positions.max() >= lake_size
    ):
        raise ValueError(f"a position isn't a whole number from 0 to {lake_size - 1}")
    if len(np.unique(positions)) < len(positions):
        raise ValueError("a position occurs twice")
    if not np.isfinite(scores).all():
        raise ValueError("a score isn't finite")
    if (np.diff(scores.astype(float)) > 0).any():
        raise ValueError("the highest score must come first")
    return Hits.best(scores.astype(float), k, positions)


def without(hits: Hits, positions: Collection[int]) -> Hits:
    """The hits without those at `positions`."""
    kept = ~np.isin(hits.positions, list(positions))
    return Hits(hits.positions[kept], hits.scores[kept])


def rankings(retriever: Retriever, corpus: SearchCorpus) -> Iterator[Hits]:
    """Each query's hits from an open index, less its ignored tables, down to DEPTH and a tie's end."""
    from twinbench.core.progress import progress_bar

    with progress_bar("Searching", len(corpus.queries)) as advance:
        for queries, asked in zip(batches(corpus.queries), batches(corpus.asked), strict=True):
            answers = checked_search(retriever, asked, ASKED, len(corpus.names))
            for query, content, answer in zip(queries, asked, answers, strict=True):
                yield _deep_enough(retriever, content, answer, query.ignored, len(corpus.names))
            advance(len(queries))


def _deep_enough(
    retriever: Retriever, query: Table | str, answer: Hits, ignored: Collection[int], size: int
) -> Hits:
    k, hits = ASKED, without(answer, ignored)
    while len(answer.positions) == k < size and _is_cut_short(hits, retriever):
        k = k + len(ignored) if retriever.reranks else 8 * k
        [answer] = checked_search(retriever, [query], k, size)
        hits = without(answer, ignored)
    if len(hits.positions) >= DEPTH:
        return hits
    # The tables that weren't returned tie, below any that was.
    rest = np.setdiff1d(np.arange(size), np.array([*hits.positions, *ignored], dtype=int))
    lowest = hits.scores.min(initial=1.0)
    below = 0.0 if lowest > 0 else lowest - max(1.0, abs(lowest))
    return Hits(np.r_[hits.positions, rest], np.r_[hits.scores, np.full(len(rest), below)])


def _is_cut_short(hits: Hits, retriever: Retriever) -> bool:
    if len(hits.scores) < DEPTH:
        return True
    return not retriever.reranks and bool(hits.scores[DEPTH - 1] == hits.scores[-1])


def judge_query(hits: Hits, query: JudgedQuery, corpus: SearchCorpus) -> Judged:
    """Judge hits that hold none of the query's ignored tables. The tables that they lack tie for last."""
    return judge(hits, query.relevant, len(corpus.names) - len(query.ignored))
