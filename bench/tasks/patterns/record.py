"""The pattern task's own parts of a stored result."""

from typing import Annotated

from pydantic import Field

from twinbench.core.record import Curve, ParallelLists, Record, RecordTypes


class PatternAudit(Record):
    """What a corpus of questions could give away."""

    questions: int
    train: int
    dev: int
    test: int
    groups: int
    constituents: list[str]
    patterns: int
    commonest_pattern_share: float
    test_questions_with_unseen_pattern: int
    test_questions_seen_in_training: int
    test_questions_of_a_training_group: int
    dropped: dict[str, int]
    # The rest came with protocol 2. Counts of test questions are summed over the folds.
    split: str = "authors"
    folds: int = 1
    test_questions_with_sql_in_training: int = 0
    leaking_test_questions: int | None = None  # by their text or their SQL
    dropped_from_training: int = 0  # by a disjoint split
    unanswerable: int = 0
    questions_with_several_patterns: int = 0  # any of which counts as right
    skeletons: int = 0
    main_metric: str = "accuracy_all"
    schemas: int = 0
    # By metric: the most that any choice from the pool could score on test.
    ceilings: dict[str, float] = {}
    # Where a copy has another fingerprint, these two tell whether its texts or its labels differ.
    texts_digest: str | None = None
    questions_by_value: dict[str, int] = {}  # "type: number", for constituents with few values, without SQL


class BetaCurve(Curve):
    """What each β would give."""

    beta: list[float] = Field(min_length=2)
    accuracy_accepted: list[float | None]
    accuracy_all: list[float]
    rejected: list[float]
    wrongly_rejected: list[float]


class RiskCurve(Curve):
    """The error rate among the most confident questions."""

    coverage: list[float] = Field(min_length=2)
    risk: list[float]


class PatternCurves(Record):
    """A run's curves."""

    beta_test: BetaCurve
    risk_test: RiskCurve
    beta_dev: BetaCurve
    risk_dev: RiskCurve


class Band(Record):
    """The test questions whose patterns are about equally common in training."""

    questions: int
    accuracy: float


class PatternDetails(Record):
    """Breakdowns of the accuracy on test questions that have an answer."""

    accuracy_by_constituent: dict[str, float]
    accuracy_by_frequency: dict[str, Band]


class ExampleMatch(Record):
    """A test question and the known one that it was matched with."""

    question: str
    nearest: str
    pattern: str
    predicted: str
    distance: float


class QuestionVectors(ParallelLists):
    """A sample of test questions' vectors, where the method has any."""

    patterns: list[str]
    values: list[Annotated[list[float], Field(min_length=1)]]


class PatternExamples(Record):
    """Right matches, and the most confident wrong ones."""

    matches: list[ExampleMatch]
    errors: list[ExampleMatch]
    vectors: QuestionVectors


PREDICTION_COLUMNS = (
    "part",
    "question",
    "pattern",
    "nearest",
    "predicted",
    "distance",
    "correct",
    "reachable",
)
RECORD_TYPES = RecordTypes(PatternAudit, PatternCurves, PatternDetails, PatternExamples, PREDICTION_COLUMNS)
