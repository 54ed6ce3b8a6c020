"""The counts, leaks and ceilings of a corpus of questions."""

from collections import Counter

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.audit import rounded_means
from twinbench.core.hashing import digest
from twinbench.core.task import Fold
from twinbench.tasks.patterns import splits
from twinbench.tasks.patterns.metrics import TOP
from twinbench.tasks.patterns.record import PatternAudit
from twinbench.tasks.patterns.truth import Truth
from twinbench.tasks.patterns.types import PatternCorpus

_FEW_VALUES = 6


def audit(corpus: PatternCorpus, split: str) -> PatternAudit:
    """Audit the corpus under this split. The sizes of train and dev are those of the first fold."""
    questions, truth, folds = corpus.questions, Truth(corpus), splits.folds(corpus, split)
    leaks, unseen, of_training_group = [], 0, 0
    for fold in folds:
        train, test = ([questions[item] for item in items] for items in (fold.train, fold.test))
        leaks += splits.leaks(train, test)
        unseen += int((truth.answerable[fold.test] & ~truth.reachable(fold.test, fold.train)).sum())
        groups = {each.group for each in train}
        of_training_group += sum(each.group in groups for each in test)
    patterns = Counter(each.pattern for each in questions if each.pattern)
    with_names = truth.judges_names(folds)
    by_fold = [each for fold in folds if (each := _ceilings(truth, fold, with_names))]
    return PatternAudit(
        questions=len(questions),
        train=len(folds[0].train),
        dev=len(folds[0].validation),
        test=len(leaks),
        groups=len({each.group for each in questions}),
        constituents=list(corpus.constituents),
        patterns=len(patterns),
        commonest_pattern_share=round(
            np.bincount(truth.patterns[folds[0].train])[1:].max() / len(folds[0].train), 4
        ),
        test_questions_with_unseen_pattern=unseen,
        test_questions_seen_in_training=sum(text for text, _ in leaks),
        test_questions_of_a_training_group=of_training_group,
        dropped=dict(corpus.dropped),
        split=split,
        folds=len(folds),
        test_questions_with_sql_in_training=sum(sql for _, sql in leaks),
        leaking_test_questions=sum(map(any, leaks)),
        dropped_from_training=sum(fold.dropped for fold in folds),
        unanswerable=int((~truth.answerable).sum()),
        questions_with_several_patterns=truth.with_several_patterns,
        skeletons=truth.skeleton_count,
        main_metric=corpus.main_metric,
        schemas=len(corpus.schemas),
        ceilings=rounded_means(by_fold),
        texts_digest=digest(sorted(f"{each.part} {each.text}" for each in questions))[:16],
        questions_by_value={} if truth.skeleton_count else _questions_by_value(corpus, patterns),
    )


def _ceilings(truth: Truth, fold: Fold, with_names: bool) -> dict[str, float]:
    asked, known = (items[truth.answerable[items]] for items in (fold.test, fold.train))
    if not len(asked):
        return {}
    ceilings = dict.fromkeys(("accuracy_all", "hit_at_5"), float(truth.reachable(asked, known).mean()))
    if truth.skeleton_count:
        best: Floats = truth.best_similarities(asked, known, TOP)
        ceilings["similarity_at_1"] = float(best[:, 0].mean())
        ceilings["similarity_at_5"] = float(np.nanmean(best, axis=1).mean())
    if with_names:
        ceilings["schema_recall_at_5"] = float(truth.best_schema_recall(asked, known).mean())
        ceilings["example_score"] = (ceilings["similarity_at_5"] + ceilings["schema_recall_at_5"]) / 2
    return ceilings


def _questions_by_value(corpus: PatternCorpus, patterns: Counter[tuple[str, ...]]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for position, name in enumerate(corpus.constituents):
        values = Counter[str]()
        for pattern, count in patterns.items():
            values[f"{name}: {pattern[position]}"] += count
        if len(values) <= _FEW_VALUES:
            counts |= sorted(values.items())
    return counts
