"""What reports read of a run, by task. A run that lacks any of it is damaged."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator


class _Curve(BaseModel):
    @model_validator(mode="after")
    def _columns_match(self) -> Self:
        if len({len(column) for column in vars(self).values()}) > 1:
            raise ValueError("its columns differ in length")
        return self


class _Roc(_Curve):
    fpr: list[float] = Field(min_length=2)
    tpr: list[float]


class _Beta(_Curve):
    beta: list[float] = Field(min_length=2)
    accuracy_accepted: list[float | None]
    accuracy_all: list[float]
    rejected: list[float]
    wrongly_rejected: list[float]


class _Risk(_Curve):
    coverage: list[float] = Field(min_length=2)
    risk: list[float]


class _TableCurves(BaseModel):
    roc: _Roc


class _TableMetrics(BaseModel):
    auc: float


class _Shuffle(BaseModel, strict=True):
    mean_change: float
    max_change: float
    decisions_changed: float
    score_spread: float


class _TableDetails(BaseModel):
    shuffle: _Shuffle = Field(default_factory=_Shuffle.model_construct)


class _Split(BaseModel, strict=True):
    training_pairs: float
    training_pairs_dropped: float


class _Unavailable(BaseModel):
    unavailable: str


class _Splits(BaseModel):
    disjoint: _Split | _Unavailable


class _TableAudit(BaseModel):
    splits: _Splits


class TableRecord(BaseModel):
    metrics: _TableMetrics
    curves: _TableCurves
    details: _TableDetails
    audit: _TableAudit


class _Excerpt(BaseModel):
    id: str
    caption: str
    rows: list[list[str]] = Field(min_length=1)
    shape: tuple[int, int]


class _TableError(BaseModel, strict=True):
    label: bool
    grade: float
    score: float
    threshold: float
    query: _Excerpt
    candidate: _Excerpt


class TableExamples(BaseModel):
    errors: list[_TableError]


class _PatternCurves(BaseModel):
    beta_dev: _Beta
    beta_test: _Beta
    risk_dev: _Risk
    risk_test: _Risk


class _PatternMetrics(BaseModel):
    accuracy_at_65: float
    dev_accuracy_all: float


class _Band(BaseModel, strict=True):
    questions: int
    accuracy: float


class _PatternDetails(BaseModel, strict=True):
    accuracy_by_constituent: dict[str, float]
    accuracy_by_frequency: dict[str, _Band]


class PatternRecord(BaseModel):
    metrics: _PatternMetrics
    curves: _PatternCurves
    details: _PatternDetails


class _Match(BaseModel, strict=True):
    question: str
    nearest: str
    pattern: str
    predicted: str
    distance: float


class _Vectors(_Curve):
    patterns: list[str]
    values: list[Annotated[list[FiniteFloat], Field(min_length=1)]]


class PatternExamples(BaseModel):
    matches: list[_Match]
    errors: list[_Match]
    vectors: _Vectors
