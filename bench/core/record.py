"""The parts of a stored result that every task fills in."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class FoldRecord(Record):
    metrics: dict[str, float]
    sizes: dict[str, int]  # of train, validation and test, and of what was dropped or left out
    threshold: float | None  # chosen on training data; for patterns β, and None if nothing is rejected
    history: list[dict[str, float]] = []  # an entry an epoch


class GroupCounts(Record):
    """Columns of equal length, with a row for each group in each fold. Groups are numbered, not named."""

    fold: list[int]
    group: list[int]
    counts: dict[str, list[int | float]]
