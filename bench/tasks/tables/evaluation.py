"""From a table method's raw scores to its metrics, curves and worst errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from twinbench.core.counts import count_by_group, curve_values
from twinbench.core.record import FoldRecord
from twinbench.core.table import Table
from twinbench.core.task import Evaluation, Fold
from twinbench.tasks.tables import metrics
from twinbench.tasks.tables.types import TableCorpus

PREDICTION_COLUMNS = ["fold", "query", "candidate", "label", "grade", "score", "predicted", "fixed_predicted"]
ROC_GRID = np.linspace(0, 1, 101)
ERRORS_KEPT = 10  # of each kind
SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARACTERS = 12, 10, 300


def chosen_threshold(corpus: TableCorpus, raw: pd.DataFrame) -> float:
    tuning = raw[raw["role"] == "validation"]
    labels = np.array([corpus.pairs[item].label for item in tuning["item"]], dtype=bool)
    return metrics.best_threshold(labels, tuning["score"].to_numpy())


def evaluate(
    corpus: TableCorpus, outputs: Sequence[tuple[Fold, pd.DataFrame]], fixed_threshold: float, ranked: bool
) -> Evaluation:
    pairs = pd.DataFrame([vars(pair) for pair in corpus.pairs]).astype({"label": bool, "grade": float})
    records, judged, counted, true_rates = [], [], [], []
    for fold, raw in outputs:
        threshold = chosen_threshold(corpus, raw)
        test = raw[raw["role"] == "test"].join(pairs, on="item").assign(fold=fold.index, threshold=threshold)
        test = test.assign(
            predicted=test["score"] > threshold, fixed_predicted=test["score"] > fixed_threshold
        )
        counts = _counts(test, ranked)
        labels, scores = test["label"].to_numpy(), test["score"].to_numpy()
        values = metrics.from_counts(counts.drop(columns=["fold", "group"]).sum().to_dict())
        sizes = {"train": len(fold.train), "validation": len(fold.validation), "test": len(fold.test)}
        sizes["train_dropped"] = fold.dropped
        if ranked:
            sizes["queries"] = int(counts["queries"].sum())
            sizes["queries_left_out"] = test["query"].nunique() - sizes["queries"]
        defined = {name: float(value) for name, value in values.items() if np.isfinite(value)}
        records.append(
            FoldRecord(
                metrics=defined | {"auc": metrics.auc(labels, scores)}, sizes=sizes, threshold=threshold
            )
        )
        judged.append(test)
        counted.append(counts)
        true_rates.append(np.interp(ROC_GRID, *metrics.roc(labels, scores)))
    tested = pd.concat(judged, ignore_index=True)
    mean_roc = {"fpr": curve_values([0, *ROC_GRID]), "tpr": curve_values([0, *np.mean(true_rates, axis=0)])}
    return Evaluation(
        folds=records,
        groups=count_by_group(pd.concat(counted)),
        curves={"roc": mean_roc},
        details=_shuffle_effect(tested),
        predictions=tested.sort_values(["fold", "query", "candidate"])[PREDICTION_COLUMNS].astype(
            {"label": int, "predicted": int, "fixed_predicted": int}
        ),
        examples={"errors": _worst_errors(corpus, tested)},
    )


def _counts(test: pd.DataFrame, ranked: bool) -> pd.DataFrame:
    """A row a pair. A query's NDCG stands in the row of its first pair."""
    labels, grades, scores = (test[name].to_numpy() for name in ("label", "grade", "score"))
    columns: dict[str, Any] = {"fold": test["fold"].to_numpy(), "group": test["group"].to_numpy()}
    columns |= metrics.outcomes(labels, test["predicted"].to_numpy())
    columns |= metrics.outcomes(labels, test["fixed_predicted"].to_numpy(), "fixed_")
    if ranked:
        columns["queries"] = np.zeros(len(test), dtype=int)
        columns |= {f"ndcg_at_{k}": np.zeros(len(test)) for k in metrics.NDCG_CUTOFFS}
        for rows in test.groupby("query").indices.values():
            if grades[rows].max() > 0:
                columns["queries"][rows[0]] = 1
                for k in metrics.NDCG_CUTOFFS:
                    columns[f"ndcg_at_{k}"][rows[0]] = metrics.ndcg(grades[rows], scores[rows], k)
    return pd.DataFrame(columns)


def _shuffle_effect(tested: pd.DataFrame) -> dict[str, Any]:
    sample = tested.dropna(subset="shuffled_score")
    if sample.empty:
        return {}
    change = (sample["shuffled_score"] - sample["score"]).abs()
    flipped = (sample["shuffled_score"] > sample["threshold"]) != sample["predicted"]
    return {
        "shuffle": {
            "pairs": len(sample),
            "mean_change": float(change.mean()),
            "max_change": float(change.max()),
            "decisions_changed": float(flipped.mean()),
            "score_spread": float(tested["score"].std(ddof=0)),
        }
    }


def _worst_errors(corpus: TableCorpus, tested: pd.DataFrame) -> list[dict[str, Any]]:
    """Those furthest on the wrong side of their fold's threshold, the worst first."""
    wrong = tested[tested["predicted"] != tested["label"]]
    wrong = wrong.assign(margin=(wrong["score"] - wrong["threshold"]).abs())
    worst = wrong.sort_values("margin", ascending=False, kind="stable").groupby("label").head(ERRORS_KEPT)
    return [
        {name: pair[name] for name in ("fold", "label", "grade", "score", "threshold")}
        | {side: _excerpt(pair[side], corpus.tables[pair[side]]) for side in ("query", "candidate")}
        for pair in worst.to_dict("records")
    ]


def _excerpt(name: str, table: Table) -> dict[str, Any]:
    return {
        "id": name,
        "caption": table.caption[: 2 * SHOWN_CHARACTERS],
        "rows": [
            [cell[:SHOWN_CHARACTERS] for cell in row[:SHOWN_COLUMNS]] for row in table.rows[:SHOWN_ROWS]
        ],
        "shape": [len(table.rows), len(table.header)],
    }
