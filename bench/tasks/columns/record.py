"""The column task's own parts of a stored result."""

from pydantic import Field

from twinbench.core.audit import Spread
from twinbench.core.mistakes import Mistakes
from twinbench.core.record import Curve, Record, RecordTypes


class ColumnAudit(Record):
    """What a corpus of matched columns holds, and how much of it is easy."""

    tables: int
    duplicate_tables: int
    columns: int
    columns_without_a_name: int
    columns_without_values: int
    table_pairs: int
    table_pairs_with_a_match: int
    groups: int
    judged_column_pairs: int
    matches: int
    matches_per_table_pair: Spread
    matches_with_equal_names: int  # whatever their letter case
    chance: dict[str, float]  # the ranking metrics of a random order
    dropped: dict[str, int]


class PrecisionRecall(Curve):
    """The best precision that any threshold gives at each recall or more, as a mean over table pairs."""

    title = "Precision against recall"
    caption = "Of all judged pairs of columns, ranked by score. Means over the table pairs that have a match."

    recall: list[float] = Field(title="Recall", min_length=2)
    precision: list[float] = Field(title="Precision")


class RecallAtK(Curve):
    """The share of true matches among their left column's k best candidates, as a mean over table pairs."""

    title = "Recall against the number of suggestions"
    caption = "How many true matches a person finds who reads the k best suggestions for each left column."

    k: list[int] = Field(title="Suggestions for each left column, k", min_length=2)
    recall: list[float] = Field(title="Recall at k")


class ColumnCurves(Record):
    """A run's curves."""

    precision_recall: PrecisionRecall
    recall_at_k: RecallAtK


PREDICTION_COLUMNS = (
    "left",
    "right",
    "left_column",
    "right_column",
    "left_position",
    "right_position",
    "score",
    "rank",
    "label",
    "predicted",
)
RECORD_TYPES = RecordTypes(
    ColumnAudit,
    ColumnCurves,
    Record,
    Mistakes,
    PREDICTION_COLUMNS,
    text_columns=("left_column", "right_column"),
)
