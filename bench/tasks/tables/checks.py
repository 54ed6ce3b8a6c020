"""The contract test of a table method."""

from contextlib import suppress
from itertools import combinations

import numpy as np

from twinbench.core.awkward_tables import AWKWARD_TABLES, SCRIPTS, unrelated_tables
from twinbench.core.checks import TOLERANCE, ContractViolation, Trial, require_same
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.tables.contract import TableEmbedder, TableMethod, TablePair, checked_scores
from twinbench.tasks.tables.types import TableCorpus


def check(trial: Trial[TableCorpus, TableMethod]) -> None:
    """Scores must be symmetric, independent of the batch, repeatable, and fair to every script."""
    method, usual = trial.fitted, trial.sample_inputs
    pairs = usual + [(table, other) for table in AWKWARD_TABLES for other in (table, usual[0][0])]
    scores = trial.repeatable_answers(checked_scores, pairs, "a pair is scored alone")
    require_same(scores, method.score([(b, a) for a, b in pairs]), "the two tables swap sides")
    if isinstance(method, TableEmbedder):
        left, right = (np.asarray(method.embed(side)) for side in zip(*pairs, strict=True))
        require_same(scores, method.compare(left, right), "they are worked out from its vectors")
    _check_scripts(method)


def _check_scripts(method: TableMethod) -> None:
    """Unrelated tables must stay nearer to their score in English than to that of identical ones."""
    english = unrelated_tables("English")
    unrelated = checked_scores(method, _unrelated_pairs(english)).max()
    identical = checked_scores(method, [(table, table) for table in english]).max()
    most = max(unrelated, (unrelated + identical) / 2) + TOLERANCE
    for script in SCRIPTS:
        # To refuse what it can't read is a method's right.
        with suppress(UserError):
            method.require_readable(unrelated_tables(script))
            if (score := checked_scores(method, _unrelated_pairs(unrelated_tables(script))).mean()) > most:
                raise ContractViolation(
                    f"Unrelated tables score {score:.3g} in {script}, and {unrelated:.3g} in English. "
                    "Compare what the method can't read by its characters, or raise twinbench.UserError."
                )


def _unrelated_pairs(tables: list[Table]) -> list[TablePair]:
    return list(combinations(tables, 2))
