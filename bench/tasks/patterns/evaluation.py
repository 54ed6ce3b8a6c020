"""From a pattern method's raw matches to its metrics, curves and examples."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from twinbench.core.counts import count_by_group, curve_values
from twinbench.core.errors import UserError
from twinbench.core.record import FoldRecord
from twinbench.core.task import Evaluation, Fold
from twinbench.tasks.patterns import metrics
from twinbench.tasks.patterns.contract import NO_MATCH
from twinbench.tasks.patterns.record import PREDICTION_COLUMNS, PatternCurves, PatternDetails, PatternExamples
from twinbench.tasks.patterns.types import PatternCorpus, pattern_name

COVERAGES = np.round(np.linspace(0.01, 1, 100), 2)
# By how often a question's pattern occurs in training.
FREQUENCY_BANDS = {"0": 0, "1-9": 1, "10-99": 10, "100-999": 100, "1000+": 1000}
EXAMPLES_KEPT = 20


class TargetOutOfReach(UserError):
    pass


def judge(corpus: PatternCorpus, raw: pd.DataFrame) -> pd.DataFrame:
    asked = [corpus.questions[item] for item in raw["item"]]
    found = [None if item == NO_MATCH else corpus.questions[item] for item in raw["nearest_item"]]
    return raw.assign(
        part=[question.part for question in asked],
        question=[question.id for question in asked],
        group=[question.group for question in asked],
        pattern=[pattern_name(question.pattern) for question in asked],
        nearest=[match and match.id for match in found],
        predicted=[match and pattern_name(match.pattern) for match in found],
        correct=[bool(match and match.pattern == q.pattern) for q, match in zip(asked, found, strict=True)],
    )


def chosen_beta(judged: pd.DataFrame, rejects: bool, target_accuracy: float | None) -> float:
    dev = judged[judged["part"] == "dev"]
    correct, distances = dev["correct"].to_numpy(), dev["distance"].to_numpy()
    if target_accuracy is None:
        return metrics.beta_for_coverage(distances) if rejects else np.inf
    beta = metrics.beta_for_accuracy(correct, distances, target_accuracy) if rejects else None
    if not rejects and correct.mean() >= target_accuracy:
        return np.inf
    if beta is None:
        best = metrics.operating_points(correct, distances)[1].max(initial=0) if rejects else correct.mean()
        raise TargetOutOfReach(
            f"An accuracy of {target_accuracy:g} can't be reached on dev at any β. "
            f"Lower target_accuracy: the best is {np.floor(1000 * best) / 1000:g}."
        )
    return beta


def evaluate(
    corpus: PatternCorpus, fold: Fold, raw: pd.DataFrame, rejects: bool, target_accuracy: float | None
) -> Evaluation:
    judged = judge(corpus, raw)
    beta: float | None
    try:
        beta, notes = chosen_beta(judged, rejects, target_accuracy), []
    except TargetOutOfReach as error:
        beta, notes = None, [str(error)]
    values: dict[str, float] = {}
    curves = {}
    for part, prefix in (("test", ""), ("dev", "dev_")):
        rows = judged[judged["part"] == part]
        correct, distances, reachable = (
            rows[name].to_numpy() for name in ("correct", "distance", "reachable")
        )
        found = {
            "accuracy_all": correct.mean(),
            "accuracy_at_65": metrics.accuracy_at(correct, distances, metrics.DEFAULT_COVERAGE),
            "aurc": metrics.aurc(correct, distances),
        }
        if beta is not None:
            chosen = metrics.at_beta(correct, distances, reachable, np.array([beta]))
            found |= {name: value[0] for name, value in chosen.items() if name != "accuracy_all"}
        values |= {prefix + name: float(value) for name, value in found.items() if np.isfinite(value)}
        betas = metrics.BETAS if rejects else np.full_like(metrics.BETAS, np.inf)
        sweep = {"beta": metrics.BETAS} | metrics.at_beta(correct, distances, reachable, betas)
        curves[f"beta_{part}"] = {name: curve_values(column) for name, column in sweep.items()}
        risks = 1 - metrics.accuracy_at(correct, distances, COVERAGES)
        curves[f"risk_{part}"] = {"coverage": curve_values(COVERAGES), "risk": curve_values(risks)}
    if target_accuracy is not None and "accuracy_accepted" in values:
        notes.append(
            f"For an accuracy of {target_accuracy:g} on dev, β is {beta:.4g}. On test that gave "
            f"{values['accuracy_accepted']:.3f}, rejecting {values['rejected']:.1%}."
        )
    test = judged[judged["part"] == "test"]
    sizes = {"train": len(fold.train), "validation": len(fold.validation), "test": len(fold.test)}
    return Evaluation(
        folds=[FoldRecord(metrics=values, sizes=sizes, threshold=None if beta == np.inf else beta)],
        groups=count_by_group(test[["group", "correct"]].assign(fold=fold.index, questions=1)),
        curves=PatternCurves.model_validate(curves),
        details=PatternDetails.model_validate(_breakdowns(corpus, fold, test)),
        predictions=judged[list(PREDICTION_COLUMNS)],
        examples=PatternExamples.model_validate(_examples(corpus, test)),
        notes=notes,
    )


def _breakdowns(corpus: PatternCorpus, fold: Fold, test: pd.DataFrame) -> dict[str, Any]:
    patterns = [question.pattern for question in corpus.questions]
    true, found = (np.array([patterns[item] for item in test[name]]) for name in ("item", "nearest_item"))
    agrees = (true == found) & (test["nearest_item"].to_numpy() != NO_MATCH)[:, None]
    in_training = Counter(patterns[item] for item in fold.train)
    frequencies = [in_training[patterns[item]] for item in test["item"]]
    bands = pd.cut(
        frequencies, [*FREQUENCY_BANDS.values(), np.inf], right=False, labels=list(FREQUENCY_BANDS)
    )
    return {
        "accuracy_by_constituent": dict(zip(corpus.constituents, agrees.mean(axis=0).tolist(), strict=True)),
        "accuracy_by_frequency": {
            band: {"questions": len(correct), "accuracy": float(correct.mean())}
            for band, correct in test["correct"].groupby(bands, observed=True)
        },
    }


def _examples(corpus: PatternCorpus, test: pd.DataFrame) -> dict[str, Any]:
    def described(rows: pd.DataFrame) -> list[dict[str, Any]]:
        return [
            {name: row[name] for name in ("pattern", "predicted", "distance")}
            | {
                "question": corpus.questions[row["item"]].text,
                "nearest": corpus.questions[row["nearest_item"]].text,
            }
            for row in rows.head(EXAMPLES_KEPT).to_dict("records")
        ]

    matched = test[test["nearest_item"] != NO_MATCH]
    embedded = test.dropna(subset="vector")
    return {
        "matches": described(matched[matched["correct"]].groupby("pattern").head(4)),
        "errors": described(matched[~matched["correct"]].sort_values("distance", kind="stable")),
        "vectors": {
            "patterns": embedded["pattern"].tolist(),
            "values": [np.round(vector.astype(float), 3).tolist() for vector in embedded["vector"]],
        },
    }
