"""Two methods compared over all the boards of a standing."""

from dataclasses import dataclass

from twinbench.core.errors import UserError, unknown
from twinbench.core.progress import notice
from twinbench.results.rows import Row, RowKey, known_labels
from twinbench.results.standing import Standing, mean_difference
from twinbench.results.statistics import Difference


@dataclass(frozen=True)
class OverallDifference(Difference):
    """One method's mean over a standing's boards less another's. It holds for these corpora only.

    Attributes:
        metric: The name of the metric that was compared.
        boards: The difference on each board, by its corpus.
        wins: The corpora on which the first method is significantly ahead.
        ties: Those on which the difference isn't significant.
        losses: Those on which it is significantly behind.
    """

    metric: str
    boards: dict[str, Difference]
    wins: list[str]
    ties: list[str]
    losses: list[str]


def overall_difference(standing: Standing, first: str, second: str, metric: str | None) -> OverallDifference:
    """Compare two methods, named as `Board.row` takes them. Either may be a variant or a rerun.

    Raises UserError if one lacks a board, or lacks the metric.
    """
    first_rows, second_rows = _rows_named(standing, first), _rows_named(standing, second)
    rows, metric = [*first_rows, *second_rows], metric or standing.track.main_metric
    shared = set.intersection(*(set(row.resampled) for row in rows))
    if metric not in shared:
        raise unknown("metric with an interval on every board:", metric, shared)
    if any(row.tuned_on_test for row in rows):
        notice("A point of a sweep was tuned on test data, so its score is optimistic.")

    overall = mean_difference(standing.boards, first_rows, second_rows, metric)
    boards = {
        board.dataset.name: board.versus(one, other, metric)
        for board, one, other in zip(standing.boards, first_rows, second_rows, strict=True)
    }
    ties = [corpus for corpus, found in boards.items() if not found.significant]
    # Of a metric such as AURC, less is better.
    sign = -1 if standing.task.metric(metric).direction < 0 else 1
    wins = [corpus for corpus, found in boards.items() if corpus not in ties and sign * found.difference > 0]
    losses = [corpus for corpus in boards if corpus not in ties + wins]
    return OverallDifference(
        overall.difference, overall.interval, overall.p, metric, boards, wins, ties, losses
    )


def _rows_named(standing: Standing, name: str) -> list[Row]:
    """One method's row on each board. The user's rows and the published ones are never mixed in a mean."""
    named = {row.key: row for board in standing.boards for row in board.rows_named(name)}
    if not named:
        rows = [row for board in standing.boards for row in board.rows]
        raise unknown(f"row in the {standing.track.name} standing:", name, known_labels(rows, name))

    # The user's own come first.
    keys = sorted(named, key=lambda key: key.published)
    complete = [key for key in keys if not _lacking(standing, key)]
    if not complete:
        raise UserError(
            f"'{name}' has no overall score, for lack of {_lacking(standing, keys[0])}. "
            "Run it there, or compare on one board with --dataset."
        )
    chosen = complete[0]
    if len(labels := sorted({named[key].label for key in complete})) > 1:
        raise UserError(f"'{name}' has several rows in this standing. Name one: {'; '.join(labels)}.")
    if chosen.published and not keys[0].published:
        notice(f"Your {name} lacks {_lacking(standing, keys[0])}, so the published one is compared.")
    return [row for board in standing.boards for row in board.rows if row.key == chosen]


def _lacking(standing: Standing, key: RowKey) -> str:
    """The names of the corpora whose boards lack that row, joined for a message, or an empty text."""
    boards = [board for board in standing.boards if all(row.key != key for row in board.rows)]
    return ", ".join(board.dataset.name for board in boards)
