"""The contract test of a pattern method."""

import copy
from typing import Any

import numpy as np

from twinbench.core.checks import ContractViolation, Trial, require_same
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod, Pool
from twinbench.tasks.patterns.task import checked_matches
from twinbench.tasks.patterns.types import PatternCorpus

AWKWARD_QUESTIONS = ["", "   ", "zxqv wqpl kjhg", "東京の人口は?", "how many " * 20_000]


def check(trial: Trial[PatternCorpus, PatternMethod]) -> None:
    """Matches must be independent of the batch and repeatable, and a tiny pool must do."""
    method, texts = trial.fitted, trial.usual + AWKWARD_QUESTIONS
    known = [(each.text, each.pattern) for each in (trial.corpus.questions[item] for item in trial.train)]

    def answers(asked: PatternMethod, batch: list[str], pool: int = len(known)) -> Any:
        matches = checked_matches(asked, batch, pool)
        return np.column_stack([matches.nearest, matches.distance])

    expected = answers(method, texts)
    require_same(
        expected, np.vstack([answers(method, [text]) for text in texts]), "a question is asked alone"
    )
    for when, twin in trial.twins.items():
        require_same(expected, answers(twin, texts), f"it {when}")
    for (nearest, _), searched in zip(expected, method.candidates(texts) or (), strict=False):
        if nearest != NO_MATCH and nearest not in searched:
            raise ContractViolation("A match isn't among the method's own candidates().")
    for size in (1, 3):
        small = copy.deepcopy(trial.unfitted)
        small.fit(Pool(known[:size]))
        answers(small, texts, size)
