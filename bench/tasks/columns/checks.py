"""The contract test of a column matcher."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, pairwise

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.awkward_tables import AWKWARD_TABLES, SCRIPTS, unrelated_tables
from twinbench.core.checks import TOLERANCE, ContractViolation, Trial, require_same
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.columns.contract import ColumnMatcher, checked_scores
from twinbench.tasks.columns.types import ColumnCorpus

_SAMPLE_PAIRS = 2
_AWKWARD_HEADERS = [
    Table.of([["", "", ""], ["Danube", "2850", "yes"], ["Rhine", "1230", "no"]]),
    Table.of([["river", "river", "length", "length"], ["Danube", "Donau", "2850", "2850"]]),
]


def check(trial: Trial[ColumnCorpus, ColumnMatcher]) -> None:
    """Scores must be repeatable, independent of the order of the columns, and fair to every script."""
    usual = trial.sample_inputs[:_SAMPLE_PAIRS]
    awkward = [*AWKWARD_TABLES, *_AWKWARD_HEADERS]
    pairs = [*usual, *pairwise(awkward), *((each, each) for each in _AWKWARD_HEADERS)]
    trial.repeatable_answers(_all_scores, pairs, "it is given the same tables again")
    for left, right in pairs:
        scores = checked_scores(trial.fitted, left, right)
        for moved, axis in (((_rotated(left), right), 0), ((left, _rotated(right)), 1)):
            expected = np.roll(scores, -1, axis)
            require_same(expected, checked_scores(trial.fitted, *moved), "the columns are in another order")
    _check_scripts(trial.fitted)


def _all_scores(matcher: ColumnMatcher, pairs: Sequence[tuple[Table, Table]]) -> Floats:
    return np.concatenate([checked_scores(matcher, left, right).ravel() for left, right in pairs])


def _rotated(table: Table) -> Table:
    """With its first column last."""
    return Table.of((row[1:] + row[:1] for row in table.rows), table.caption)


def _check_scripts(matcher: ColumnMatcher) -> None:
    """Unrelated columns must stay nearer to their score in English than to that of identical ones."""
    english = unrelated_tables("English")
    unrelated = _all_scores(matcher, list(combinations(english, 2))).max()
    identical = _all_scores(matcher, [(table, table) for table in english]).max()
    most = max(unrelated, (unrelated + identical) / 2) + TOLERANCE
    for script in SCRIPTS:
        # A matcher may refuse what it can't read.
        with suppress(UserError):
            score = _all_scores(matcher, list(combinations(unrelated_tables(script), 2))).mean()
            if score > most:
                raise ContractViolation(
                    f"Unrelated columns score {score:.3g} in {script}, and {unrelated:.3g} in English. "
                    "Compare what the matcher can't read by its characters, or raise twinbench.UserError."
                )
