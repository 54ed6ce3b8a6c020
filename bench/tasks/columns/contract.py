"""The contract of a column matcher."""

from abc import abstractmethod

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.core.wording import counted


class ColumnMatcher(Method):
    """Scores every pair of two tables' columns. It enters the column boards, and `compare --matcher`.

    Define `score`. A matcher sees the two tables and nothing else: it is never fitted on a board's labels.
    `Method` has the life cycle and the options.

    Attributes:
        threshold: The matcher declares two columns a match if their score is above this.
    """

    task = "columns"
    threshold: float = 0.5

    @abstractmethod
    def score(self, left: Table, right: Table) -> Floats:
        """A finite score for each pair of columns, (left columns, right columns). Higher is more alike.

        Putting a table's columns in another order must only put the scores in that order. Header cells may
        be empty or repeated, and a table may have no rows below its header.
        """


def checked_scores(matcher: ColumnMatcher, left: Table, right: Table) -> Floats:
    """The matcher's scores, or a UserError if they aren't one finite number for each pair of columns."""
    shape = len(left.header), len(right.header)
    rule = f"{type(matcher).__name__}.score() must return finite numbers in an array of shape {shape}"
    returned = matcher.score(left, right)
    try:
        scores = np.asarray(returned, dtype=float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{rule}. It gave a {type(returned).__name__} that isn't one.") from error
    if scores.shape != shape:
        raise UserError(f"{rule}: a row for each left column. It gave shape {scores.shape}.")
    if not_finite := int(np.sum(~np.isfinite(scores))):
        raise UserError(f"{rule}. It gave {counted(not_finite, 'NaN or infinite score')}.")
    return scores
