"""From a pattern method's raw matches to its metrics and curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from twinbench.core.arrays import Bools, Floats
from twinbench.core.counts import count_by_group, curve_values, jackknife_shares, weighted_auc
from twinbench.core.errors import UserError
from twinbench.core.record import FoldRecord
from twinbench.core.task import Evaluation, Fold
from twinbench.tasks.patterns import details, metrics
from twinbench.tasks.patterns.contract import NO_MATCH
from twinbench.tasks.patterns.prediction import FOUND_COLUMNS
from twinbench.tasks.patterns.record import PREDICTION_COLUMNS, PatternCurves
from twinbench.tasks.patterns.truth import Truth
from twinbench.tasks.patterns.types import PatternCorpus, pattern_name

COVERAGES = np.round(np.linspace(0.01, 1, 100), 2)


class TargetOutOfReach(UserError):
    """No β gives the accuracy that was asked for."""


def judge(corpus: PatternCorpus, truth: Truth, raw: pd.DataFrame) -> pd.DataFrame:
    """The raw predictions with what each was asked, what it found, and how right that is."""
    items, found = raw["item"].to_numpy(), raw[FOUND_COLUMNS].to_numpy()
    asked = [corpus.questions[item] for item in items]
    nearest = [None if item == NO_MATCH else corpus.questions[item] for item in found[:, 0]]
    right = truth.right(items, found)
    judged = raw.assign(
        part=raw["role"].replace("validation", "dev"),
        question=[question.id for question in asked],
        group=[question.group for question in asked],
        pattern=[pattern_name(question.pattern) for question in asked],
        nearest=[match and match.id for match in nearest],
        predicted=[match and pattern_name(match.pattern) for match in nearest],
        answerable=truth.answerable[items],
        correct=right[:, 0],
        hit_at_5=right.any(axis=1),
    )
    if not truth.skeleton_count:
        return judged
    similarity = truth.similarity(items, found)
    given = np.maximum((found != NO_MATCH).sum(axis=1), 1)  # fewer than 5 only if there are too few examples
    return judged.assign(similarity_at_1=similarity[:, 0], similarity_at_5=similarity.sum(axis=1) / given)


def with_example_score(truth: Truth, judged: pd.DataFrame) -> pd.DataFrame:
    """The judged predictions with how well their examples show the query's tables and columns."""
    recall = truth.schema_recall(judged["item"].to_numpy(), judged[FOUND_COLUMNS].to_numpy())
    return judged.assign(schema_recall_at_5=recall, example_score=(recall + judged["similarity_at_5"]) / 2)


def chosen_beta(judged: pd.DataFrame, rejects: bool, target_accuracy: float | None) -> float:
    """Choose β on the dev rows alone: for the target accuracy if there is one, and else for 65% coverage."""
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
    corpus: PatternCorpus, outputs: Sequence[tuple[Fold, pd.DataFrame]], rejects: bool, target: float | None
) -> Evaluation:
    """Judge dev and test. Each fold has its own β, while the curves, details and examples pool the folds."""
    truth = Truth(corpus)
    frames = [judge(corpus, truth, raw).assign(fold=fold.index) for fold, raw in outputs]
    if truth.judges_names([fold for fold, _ in outputs]):
        frames = [with_example_score(truth, frame) for frame in frames]
    betas: Sequence[float | None]
    try:
        betas = [
            _saved_beta(fold) if fold.fitted else chosen_beta(frame, rejects, target)
            for (fold, _), frame in zip(outputs, frames, strict=True)
        ]
        notes = []
    except TargetOutOfReach as error:
        betas, notes = [None] * len(frames), [str(error)]
    records, counts = [], []
    for (fold, _), frame, beta in zip(outputs, frames, betas, strict=True):
        test, dev = (_counts(frame[frame["part"] == part], beta) for part in ("test", "dev"))
        sizes = fold.sizes | ({"dropped": fold.dropped} if fold.dropped else {})
        values = _values(test, "") | _values(dev, "dev_")
        records.append(FoldRecord(metrics=values, sizes=sizes, threshold=None if beta == np.inf else beta))
        counts.append(test)
    judged, counted = pd.concat(frames, ignore_index=True), pd.concat(counts, ignore_index=True)
    if truth.answerable.all():
        counted = counted.drop(columns="answerable")
    if "rejection_auc" in counted:  # a fold without both kinds of question has none, and so moves nothing
        counted["rejection_auc"] = counted["rejection_auc"].fillna(counted["rejection_auc"].mean())
    if target is not None and all("accuracy_accepted" in each.metrics for each in records):
        notes.append(_target_note(target, betas, records))
    test = judged[judged["part"] == "test"]
    columns = [
        *PREDICTION_COLUMNS,
        "fold",
        "answerable",
        *(name for name in metrics.GRADES if name in judged),
    ]
    return Evaluation(
        folds=records,
        groups=count_by_group(counted),
        curves=_curves(judged, rejects),
        details=details.breakdowns(corpus, [fold for fold, _ in outputs], test[test["answerable"]]),
        predictions=judged[columns],
        examples=details.examples(corpus, test),
        notes=notes,
    )


def _saved_beta(fold: Fold) -> float:
    return np.inf if fold.threshold is None else fold.threshold


def _columns(rows: pd.DataFrame) -> tuple[Bools, Floats, Bools]:
    return rows["correct"].to_numpy(), rows["distance"].to_numpy(), rows["reachable"].to_numpy()


def _counts(rows: pd.DataFrame, beta: float | None) -> pd.DataFrame:
    """For one part of one fold, the columns whose sums `metrics.from_counts` takes."""
    correct, distances, reachable = _columns(rows)
    counts = rows[
        ["fold", "group", "answerable", "correct", *(name for name in metrics.GRADES if name in rows)]
    ].assign(
        questions=1,
        accuracy_at_65=metrics.accuracy_at_shares(correct, distances),
        aurc=metrics.aurc_shares(correct, distances),
    )
    unanswerable = ~rows["answerable"].to_numpy()
    if unanswerable.any() and not unanswerable.all():
        counts["rejection_auc"] = jackknife_shares(
            rows["group"].tolist(), lambda weights: weighted_auc(unanswerable, distances, weights)
        )
    if beta is None:
        return counts
    rejected = distances >= beta
    return counts.assign(
        rejected=rejected, correct_accepted=correct & ~rejected, wrongly_rejected=reachable & rejected
    )


def _values(counts: pd.DataFrame, prefix: str) -> dict[str, float]:
    sums = {str(name): column.to_numpy(float).sum() for name, column in counts.drop(columns="group").items()}
    found = metrics.from_counts(sums)
    # Shares can add up to a hair outside the range.
    return {
        prefix + name: float(value.clip(0, 1).round(12))
        for name, value in found.items()
        if np.isfinite(value)
    }


def _target_note(target: float, betas: Sequence[float | None], records: Sequence[FoldRecord]) -> str:
    accuracy, rejected = (
        np.mean([each.metrics[name] for each in records]) for name in ("accuracy_accepted", "rejected")
    )
    return (
        f"For an accuracy of {target:g} on dev, β is {', '.join(f'{beta:.4g}' for beta in betas)}. "
        f"On test that gave {accuracy:.3f}, rejecting {rejected:.1%}."
    )


def _curves(judged: pd.DataFrame, rejects: bool) -> PatternCurves:
    curves = {}
    betas = metrics.BETAS if rejects else np.full_like(metrics.BETAS, np.inf)
    for part in ("test", "dev"):
        correct, distances, reachable = _columns(judged[judged["part"] == part])
        sweep = {"beta": metrics.BETAS} | metrics.at_beta(correct, distances, reachable, betas)
        curves[f"beta_{part}"] = {name: curve_values(column) for name, column in sweep.items()}
        risks = 1 - metrics.accuracy_at(correct, distances, COVERAGES)
        curves[f"risk_{part}"] = {"coverage": curve_values(COVERAGES), "risk": curve_values(risks)}
    return PatternCurves.model_validate(curves)
