"""The contract test of a column matcher."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.awkward_tables import AWKWARD_TABLES
from twinbench.core.checks import CAPTIONS_CHANGE, Trial, recaptioned, require_fair_to_scripts, require_same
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
    answers = trial.repeatable_answers(_all_scores, pairs, "it is given the same tables again")
    if trial.fitted_on_other_captions is not None:
        changed = [(recaptioned(left), recaptioned(right)) for left, right in pairs]
        require_same(answers, _all_scores(trial.fitted_on_other_captions, changed), CAPTIONS_CHANGE)
    for left, right in pairs:
        scores = checked_scores(trial.fitted, left, right)
        for moved, axis in (((_rotated(left), right), 0), ((left, _rotated(right)), 1)):
            expected = np.roll(scores, -1, axis)
            require_same(expected, checked_scores(trial.fitted, *moved), "the columns are in another order")
    require_fair_to_scripts(partial(_all_scores, trial.fitted), "columns", "matcher")


def _all_scores(matcher: ColumnMatcher, pairs: Sequence[tuple[Table, Table]]) -> Floats:
    return np.concatenate([checked_scores(matcher, left, right).ravel() for left, right in pairs])


def _rotated(table: Table) -> Table:
    """The table with its first column moved to the end."""
    return Table.of((row[1:] + row[:1] for row in table.rows), table.caption)
