"""What a run shows beside its metrics: breakdowns of the accuracy, and examples."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from twinbench.core.task import Fold
from twinbench.tasks.patterns.contract import NO_MATCH
from twinbench.tasks.patterns.record import (
    Band,
    ExampleMatch,
    PatternDetails,
    PatternExamples,
    QuestionVectors,
)
from twinbench.tasks.patterns.types import PatternCorpus

# Questions are banded by how often their pattern occurs in training. Each band has its lowest count here.
FREQUENCY_BANDS = {"0": 0, "1-9": 1, "10-99": 10, "100-999": 100, "1000+": 1000}
EXAMPLES_KEPT = 20


def breakdowns(corpus: PatternCorpus, folds: Sequence[Fold], test: pd.DataFrame) -> PatternDetails:
    """The accuracy by constituent and by frequency. `test` has the judged test questions with an answer."""
    patterns = [question.pattern for question in corpus.questions]
    agreements = np.zeros(len(corpus.constituents))
    for item, found, correct in zip(test["item"], test["nearest_item"], test["correct"], strict=True):
        if found != NO_MATCH:
            agreements += [correct or a == b for a, b in zip(patterns[item], patterns[found], strict=True)]
    in_training = {fold.index: Counter(patterns[item] for item in fold.train) for fold in folds}
    frequencies = [
        in_training[fold][patterns[item]] for fold, item in zip(test["fold"], test["item"], strict=True)
    ]
    bands = np.searchsorted(list(FREQUENCY_BANDS.values()), frequencies, side="right") - 1
    return PatternDetails(
        accuracy_by_constituent=dict(zip(corpus.constituents, agreements / max(len(test), 1), strict=True)),
        accuracy_by_frequency={
            name: Band(questions=len(correct), accuracy=float(correct.mean()))
            for band, name in enumerate(FREQUENCY_BANDS)
            if len(correct := test["correct"].to_numpy()[bands == band])
        },
    )


def examples(corpus: PatternCorpus, test: pd.DataFrame) -> PatternExamples:
    """Some right matches, the surest wrong ones, and some vectors, from the judged test questions."""

    def described(rows: pd.DataFrame) -> list[ExampleMatch]:
        return [
            ExampleMatch(
                question=corpus.questions[row["item"]].text,
                nearest=corpus.questions[row["nearest_item"]].text,
                **{name: row[name] for name in ("pattern", "predicted", "distance")},
            )
            for row in rows.head(EXAMPLES_KEPT).to_dict("records")
        ]

    matched = test[test["nearest_item"] != NO_MATCH]
    # Only one fold's vectors can be drawn together, since each fit has a space of its own.
    embedded = test[test["fold"] == 0].dropna(subset="vector")
    return PatternExamples(
        matches=described(matched[matched["correct"]].groupby("pattern").head(4)),
        errors=described(matched[~matched["correct"]].sort_values("distance", kind="stable")),
        vectors=QuestionVectors(
            patterns=embedded["pattern"].tolist(),
            values=[np.round(vector.astype(float), 3).tolist() for vector in embedded["vector"]],
        ),
    )
