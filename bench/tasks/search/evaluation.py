"""From rankings to their metrics, curves and worst queries."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from twinbench.core.arrays import Floats
from twinbench.core.breakdowns import break_down
from twinbench.core.counts import count_by_group, summed_metrics
from twinbench.core.excerpt import Excerpt
from twinbench.core.record import FoldRecord
from twinbench.core.task import Evaluation
from twinbench.core.wording import counted
from twinbench.tasks.search import metrics
from twinbench.tasks.search.contract import Hits
from twinbench.tasks.search.metrics import DEPTH, TOP, Judged
from twinbench.tasks.search.raw import rankings_in
from twinbench.tasks.search.record import (
    PREDICTION_COLUMNS,
    ByRank,
    KindScores,
    RankedTable,
    SearchCurves,
    SearchDetails,
    SearchError,
    SearchExamples,
)
from twinbench.tasks.search.types import JudgedQuery, SearchCorpus

QUERIES_KEPT = 8
TABLES_KEPT = 3  # of the wrong hits, and of the missed ones


def evaluate(corpus: SearchCorpus, raw: pd.DataFrame, query_properties: Floats) -> Evaluation:
    """Judge every query's ranking. As in trec_eval, a table that it lacks is never found."""
    judged, shown = [], []
    for query, hits in zip(corpus.queries, rankings_in(raw, corpus), strict=True):
        judged.append(metrics.judge(hits, query.relevant, len(hits.positions)))
        shown.append(Hits(hits.positions[:DEPTH].copy(), hits.scores[:DEPTH].copy()))
    depth = _depth(corpus, raw, shown)
    if depth < DEPTH:
        judged = [metrics.cut_to(each, depth) for each in judged]
    counts = _counts(corpus, judged)
    fold = FoldRecord(
        metrics=summed_metrics(counts, metrics.from_counts),
        sizes={"train": 0, "validation": 0, "test": len(judged), "tables": len(corpus.names)},
    )
    by_rank = ByRank(
        k=list(range(1, len(judged[0].recall) + 1)),
        precision=np.mean([each.precision for each in judged], axis=0).round(6).tolist(),
        recall=np.mean([each.recall for each in judged], axis=0).round(6).tolist(),
    )
    return Evaluation(
        folds=[fold],
        groups=count_by_group(counts),
        curves=SearchCurves(by_rank=by_rank),
        details=SearchDetails(kinds=_kinds(corpus, judged)),
        predictions=_predictions(corpus, shown),
        examples=SearchExamples(errors=_worst_queries(corpus, judged, shown)),
        notes=[*corpus.contents.notes, *_short_rankings(shown, depth)],
        breakdowns=break_down(
            pd.DataFrame({"score": counts[metrics.MAIN], "items": 1}), counts["group"], query_properties
        ),
    )


def _depth(corpus: SearchCorpus, raw: pd.DataFrame, shown: Sequence[Hits]) -> int:
    """How far down the rankings can be judged. Only another program's can stop short of DEPTH."""
    whole = all(
        len(hits.positions) >= len(corpus.names) - len(query.ignored)
        for query, hits in zip(corpus.queries, shown, strict=True)
    )
    if whole or "listed" not in raw:
        return DEPTH
    return int(raw["listed"].to_numpy().max(initial=0))


def _counts(corpus: SearchCorpus, judged: Sequence[Judged]) -> pd.DataFrame:
    # Numbered in the corpus's order, so that the bootstrap doesn't depend on the groups' names.
    groups = pd.factorize(np.array([query.group for query in corpus.queries], dtype=object))[0]
    counts = pd.DataFrame([each.metrics for each in judged]).assign(fold=0, group=groups, queries=1)
    kinds = np.array([query.kind for query in corpus.queries])
    for kind, name in metrics.BY_KIND.items():
        if kind in kinds:
            counts[f"{name}_queries"] = (kinds == kind).astype(int)
            counts[name] = counts[metrics.MAIN] * (kinds == kind)
    return counts


def _kinds(corpus: SearchCorpus, judged: Sequence[Judged]) -> dict[str, KindScores]:
    by_kind: dict[str, list[Judged]] = {}
    for query, each in zip(corpus.queries, judged, strict=True):
        by_kind.setdefault(query.kind, []).append(each)
    if len(by_kind) == 1:
        return {}
    return {
        kind: KindScores(queries=len(each), metrics=metrics.mean_of(each))
        for kind, each in sorted(by_kind.items())
    }


def _short_rankings(shown: Sequence[Hits], depth: int) -> list[str]:
    lengths = np.array([len(hits.positions) for hits in shown])
    notes = []
    if empty := np.count_nonzero(lengths == 0):
        finding = "has no hits, and scores 0" if empty == 1 else "have no hits, and score 0"
        notes.append(f"{empty:,} of {counted(len(shown), 'query', 'queries')} {finding}.")
    if depth < DEPTH:
        longest = counted(depth, "table")
        notes.append(f"No ranking is longer than {longest}, so metrics that look further are left out.")
    if depth < TOP:
        notes.append(f"NDCG@{TOP} is kept to rank the run, and counts the empty ranks as wrong.")
    return notes


def _predictions(corpus: SearchCorpus, shown: Sequence[Hits]) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for query, hits in zip(corpus.queries, shown, strict=True):
        ranked = _ranks(hits)
        rows += [
            (
                query.names[0],
                corpus.names[each][0],
                *ranked.get(each, (None, None)),
                query.relevant.get(each, 0.0),
            )
            for each in ranked | dict.fromkeys(query.relevant)
        ]
    return pd.DataFrame(rows, columns=list(PREDICTION_COLUMNS)).astype({"rank": "Int64", "score": float})


def _ranks(hits: Hits) -> dict[int, tuple[int, float]]:
    """The rank from 1 and the score of each hit that is in the lake."""
    ranked = zip(hits.positions.tolist(), enumerate(hits.scores.tolist(), 1), strict=True)
    return {position: found for position, found in ranked if position >= 0}


def _worst_queries(
    corpus: SearchCorpus, judged: Sequence[Judged], shown: Sequence[Hits]
) -> list[SearchError]:
    errors: dict[str, SearchError] = {}
    tables = corpus.query_tables
    scores = [each.metrics[metrics.MAIN] for each in judged]
    for item in np.argsort(scores, kind="stable").tolist():
        query = corpus.queries[item]
        if len(errors) == QUERIES_KEPT or scores[item] > 1 - 1e-9:
            break
        if query.group not in errors:
            wrong, missed = _mistakes(corpus, query, shown[item])
            errors[query.group] = SearchError(
                query=Excerpt.of(query.names[0], tables[item]),
                kind=query.kind,
                ndcg_at_10=scores[item],
                relevant=len(query.relevant),
                wrong=wrong,
                missed=missed,
            )
    return list(errors.values())


def _mistakes(
    corpus: SearchCorpus, query: JudgedQuery, hits: Hits
) -> tuple[list[RankedTable], list[RankedTable]]:
    ranked, lake = _ranks(hits), corpus.lake

    def shown(position: int) -> RankedTable:
        rank, score = ranked.get(position, (None, None))
        excerpt = Excerpt.of(corpus.names[position][0], lake[position])
        return RankedTable(table=excerpt, grade=query.relevant.get(position, 0.0), rank=rank, score=score)

    top = hits.positions[:TOP].tolist()
    wrong = [each for each in top if each in ranked and each not in query.relevant]
    # Where there are few relevant tables, one in second rank is a miss too.
    missed = sorted(
        query.relevant.keys() - set(top[: len(query.relevant)]),
        key=lambda each: (-query.relevant[each], each),
    )
    return list(map(shown, wrong[:TABLES_KEPT])), list(map(shown, missed[:TABLES_KEPT]))
