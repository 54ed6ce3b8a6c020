"""From a table method's raw scores to its metrics, curves and worst errors."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from twinbench.core.breakdowns import break_down, table_properties
from twinbench.core.counts import count_by_group, jackknife_shares, summed_metrics, weighted_auc
from twinbench.core.excerpt import Excerpt
from twinbench.core.record import Bin, FoldRecord
from twinbench.core.task import Evaluation, Fold
from twinbench.tasks.tables import metrics
from twinbench.tasks.tables.record import (
    PREDICTION_COLUMNS,
    Roc,
    ShuffleEffect,
    TableCurves,
    TableDetails,
    TableError,
    TableExamples,
)
from twinbench.tasks.tables.thresholds import chosen_threshold, threshold_shifts
from twinbench.tasks.tables.types import TableCorpus

ROC_GRID = np.linspace(0, 1, 101)
ERRORS_KEPT = 10  # of each kind


def evaluate(
    corpus: TableCorpus,
    outputs: Sequence[tuple[Fold, pd.DataFrame]],
    on_a_slice: bool,
    fixed_threshold: float,
    ranked: bool,
) -> Evaluation:
    """Judge each fold's test pairs at its threshold. NDCG is measured only where `ranked`."""
    thresholds = [
        chosen_threshold(corpus, raw, on_a_slice) if fold.threshold is None else fold.threshold
        for fold, raw in outputs
    ]
    shifts = threshold_shifts(corpus, outputs, thresholds, on_a_slice)
    pairs = pd.DataFrame([vars(pair) for pair in corpus.pairs]).astype({"label": bool, "grade": float})
    records, judged, counted, true_rates = [], [], [], []
    for (fold, raw), threshold in zip(outputs, thresholds, strict=True):
        test = raw[raw["role"] == "test"].join(pairs, on="item").assign(fold=fold.index, threshold=threshold)
        test = test.assign(
            predicted=test["score"] > threshold, fixed_predicted=test["score"] > fixed_threshold
        )
        counts = _counts(test, ranked)
        labels, scores = test["label"].to_numpy(), test["score"].to_numpy()
        sizes = fold.sizes | {"train_dropped": fold.dropped}
        if ranked:
            sizes["queries"] = int(counts["queries"].sum())
            sizes["queries_left_out"] = test["query"].nunique() - sizes["queries"]
        values = summed_metrics(counts, metrics.from_counts)
        records.append(FoldRecord(metrics=values, sizes=sizes, threshold=threshold))
        judged.append(test)
        counted.append(counts)
        true_rates.append(np.interp(ROC_GRID, *metrics.roc(labels, scores)))
    tested = pd.concat(judged, ignore_index=True)
    mean_roc = Roc(
        fpr=np.r_[0, ROC_GRID].round(6).tolist(), tpr=np.r_[0, np.mean(true_rates, axis=0)].round(6).tolist()
    )
    return Evaluation(
        folds=records,
        groups=count_by_group(pd.concat(counted)).model_copy(update={"threshold_shifts": shifts}),
        curves=TableCurves(roc=mean_roc),
        details=TableDetails(shuffle=_shuffle_effect(tested)),
        predictions=tested.sort_values(["fold", "query", "candidate"])[list(PREDICTION_COLUMNS)].astype(
            {"label": int, "predicted": int, "fixed_predicted": int}
        ),
        examples=TableExamples(errors=_worst_errors(corpus, tested)),
        breakdowns=_breakdowns(corpus, tested),
    )


def _breakdowns(corpus: TableCorpus, tested: pd.DataFrame) -> dict[str, list[Bin]]:
    sides = tested["query"], tested["candidate"]
    properties = {name: table_properties(corpus.tables[name]) for name in set().union(*sides)}
    means = np.mean([[properties[name] for name in side] for side in sides], axis=0)
    outcomes = metrics.outcomes(tested["label"].to_numpy(), tested["predicted"].to_numpy())
    return break_down(pd.DataFrame(outcomes), tested["group"], means)


def _counts(test: pd.DataFrame, ranked: bool) -> pd.DataFrame:
    """The counts that the metrics sum, with a row for each pair. A query's NDCG is in its first row."""
    labels, grades, scores = (test[name].to_numpy() for name in ("label", "grade", "score"))
    columns: dict[str, Any] = {"fold": test["fold"].to_numpy(), "group": test["group"].to_numpy()}
    columns |= metrics.outcomes(labels, test["predicted"].to_numpy())
    columns |= metrics.outcomes(labels, test["fixed_predicted"].to_numpy(), "fixed_")
    columns["auc"] = jackknife_shares(columns["group"], partial(weighted_auc, labels, scores))
    if ranked:
        columns["queries"] = np.zeros(len(test), dtype=int)
        columns |= {f"ndcg_at_{k}": np.zeros(len(test)) for k in metrics.NDCG_CUTOFFS}
        for rows in test.groupby("query").indices.values():
            if grades[rows].max() > 0:
                columns["queries"][rows[0]] = 1
                for k in metrics.NDCG_CUTOFFS:
                    columns[f"ndcg_at_{k}"][rows[0]] = metrics.ndcg(grades[rows], scores[rows], k)
    return pd.DataFrame(columns)


def _shuffle_effect(tested: pd.DataFrame) -> ShuffleEffect | None:
    sample = tested.dropna(subset="shuffled_score")
    if sample.empty:
        return None
    unit = float(metrics.unit_of(np.r_[tested["score"], sample["shuffled_score"]]))
    change = (sample["shuffled_score"] / unit - sample["score"] / unit).abs()
    flipped = (sample["shuffled_score"] > sample["threshold"]) != sample["predicted"]
    return ShuffleEffect(
        pairs=len(sample),
        mean_change=min(float(change.mean()) * unit, metrics.LARGEST_SCORE),
        max_change=min(float(change.max()) * unit, metrics.LARGEST_SCORE),
        decisions_changed=flipped.mean(),
        score_spread=(tested["score"] / unit).std(ddof=0) * unit,
    )


def _worst_errors(corpus: TableCorpus, tested: pd.DataFrame) -> list[TableError]:
    """The pairs that lie furthest on the wrong side of their fold's threshold, the worst first."""
    wrong = tested[tested["predicted"] != tested["label"]]
    wrong = wrong.assign(margin=(wrong["score"] - wrong["threshold"]).abs())
    worst = wrong.sort_values("margin", ascending=False, kind="stable").groupby("label").head(ERRORS_KEPT)
    return [
        TableError.model_validate(
            pair
            | {side: Excerpt.of(pair[side], corpus.tables[pair[side]]) for side in ("query", "candidate")}
        )
        for pair in worst.to_dict("records")
    ]
