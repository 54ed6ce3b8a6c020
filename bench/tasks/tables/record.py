"""The table task's own parts of a stored result."""

from pydantic import Field

from twinbench.core.excerpt import Excerpt
from twinbench.core.record import Curve, Record, RecordTypes


class SplitAudit(Record):
    """What a split lets into training, as means over its folds. The fields that end in `seen` are shares."""

    folds: int
    test_tables_seen: float
    test_candidates_seen: float
    training_pairs: float
    training_pairs_dropped: float


class UnavailableSplit(Record):
    """Why a corpus has no such split."""

    unavailable: str


class TableAudit(Record):
    """What a corpus of pairs could give away."""

    tables: int
    pairs: int
    similar: int
    similar_share: float
    queries: int
    queries_without_relevant: int
    groups: int
    duplicate_tables: int
    pairs_of_identical_tables: int
    pairs_in_both_directions: int
    pairs_with_opposite_labels: int
    recurring_candidates: int
    pairs_with_a_recurring_candidate: int
    most_pairs_of_one_candidate: int
    dropped: dict[str, int]
    splits: dict[str, SplitAudit | UnavailableSplit]


class Roc(Curve):
    """The mean over folds of the true positive rate, at each false positive rate."""

    fpr: list[float] = Field(min_length=2)
    tpr: list[float]


class TableCurves(Record):
    """A run's curves."""

    roc: Roc


class ShuffleEffect(Record):
    """How scores moved when data rows and columns were shuffled."""

    pairs: int
    mean_change: float
    max_change: float
    decisions_changed: float
    score_spread: float


class TableDetails(Record):
    """The shuffle test of a run. Perturbed corpora and other programs' predictions have none."""

    shuffle: ShuffleEffect | None = None


class TableError(Record):
    """A pair on the wrong side of its fold's threshold."""

    fold: int
    label: bool
    grade: float
    score: float
    threshold: float
    query: Excerpt
    candidate: Excerpt


class TableExamples(Record):
    """The errors that the error browser shows, the worst first."""

    errors: list[TableError]


PREDICTION_COLUMNS = ("fold", "query", "candidate", "label", "grade", "score", "predicted", "fixed_predicted")
RECORD_TYPES = RecordTypes(TableAudit, TableCurves, TableDetails, TableExamples, PREDICTION_COLUMNS)
