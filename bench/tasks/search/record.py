"""The search task's own parts of a stored result."""

from pydantic import Field

from twinbench.core.audit import Spread
from twinbench.core.excerpt import Excerpt
from twinbench.core.record import Curve, Record, RecordTypes


class SearchAudit(Record):
    """What a lake and its judgments allow."""

    tables: int  # distinct ones
    duplicate_tables: int  # merged into an equal one
    queries: int
    groups: int
    relevant_pairs: int
    relevant_per_query: Spread
    queries_with_ignored_tables: int  # such as the query itself, or a copy of it
    ceilings: dict[str, float]  # each metric of a perfect ranking
    chance: dict[str, float]  # and of a random one
    dropped: dict[str, int]


class ByRank(Curve):
    """The mean over queries of precision and recall, at each k from 1."""

    k: list[int] = Field(min_length=2)
    precision: list[float]
    recall: list[float]


class SearchCurves(Record):
    """A run's curves."""

    by_rank: ByRank


class KindScores(Record):
    """The metrics of the queries of one kind."""

    queries: int
    metrics: dict[str, float]


class SearchDetails(Record):
    """`kinds` is empty unless the corpus has several kinds of query."""

    kinds: dict[str, KindScores]


class RankedTable(Record):
    """A table's rank from 1 and its score, if it is among a query's first 100 hits."""

    table: Excerpt
    grade: float
    rank: int | None
    score: float | None


class SearchError(Record):
    """A query beside the first irrelevant tables among its ten best, and relevant ones that these lack."""

    query: Excerpt
    kind: str
    ndcg_at_10: float
    relevant: int  # the number of relevant tables
    wrong: list[RankedTable]
    missed: list[RankedTable]


class SearchExamples(Record):
    """The worst queries first, and one at most of each group."""

    errors: list[SearchError]


# A row for each of a query's first 100 hits, then one with no rank or score for each other relevant table.
PREDICTION_COLUMNS = ("query", "candidate", "rank", "score", "grade")
RECORD_TYPES = RecordTypes(SearchAudit, SearchCurves, SearchDetails, SearchExamples, PREDICTION_COLUMNS)
