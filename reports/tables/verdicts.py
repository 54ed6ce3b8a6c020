"""The sentences that say who leads a board or a standing. They rest on the paired test alone."""

from collections.abc import Sequence

from twinbench.core.wording import counted
from twinbench.reports.tables.marks import line_tags, row_label, tagged
from twinbench.reports.tables.wording import listed, p_text, percent, points
from twinbench.results.boards import Board
from twinbench.results.overall import OverallDifference
from twinbench.results.standing import Contender, Standing
from twinbench.results.statistics import Difference

_CAVEAT = "Other corpora may give another order."


def board_verdict(board: Board) -> str:
    """Who leads, and whom the paired test can't tell from the leader. It is empty without two rivals."""
    best, *others = board.rivals
    if not others:
        return ""
    score = f"{board.task.metric(board.main_metric).title} {percent(best.metrics[board.main_metric])}"
    leaders = [(row_label(board, row), row.rank) for row in board.leaders]
    lead = _lead(leaders, score, row_label(board, others[0]), board.versus(best, others[0]))
    return f"On this board, {lead}{_stricter_view(len(leaders), best.rank_interval)}"


def standing_verdict(standing: Standing) -> str:
    """As board_verdict(), and then the boards that the leader wins, ties and loses."""
    corpora = [board.dataset.name for board in standing.boards]
    if not standing.contenders:
        return f"No method has an overall score, since none has an untuned row on {listed(corpora)} alike."

    best, *others = standing.contenders
    title = standing.task.metric(standing.track.main_metric).title
    score = f"{'mean ' * bool(corpora[1:])}{title} {percent(best.score)}"
    if not others:
        return f"{_name(standing, best)} ({score}) is the only method on {listed(corpora)}."

    leaders = [(_name(standing, each), each.rank) for each in standing.leaders]
    lead = _lead(leaders, score, _name(standing, others[0]), standing.versus(best, others[0]))
    lead += _stricter_view(len(leaders), best.rank_interval)
    if not corpora[1:]:
        return f"On {corpora[0]}, {lead}"
    by_board = [_board_by_board(standing, each) for each in standing.contenders if each.rank == 1]
    return " ".join([f"On these {len(corpora)} corpora, {lead}", *by_board, _CAVEAT])


def wins_ties_losses(standing: Standing, contender: Contender) -> list[list[str]]:
    """The corpora on whose boards the contender wins, those where it ties, and those where it loses."""
    outcomes = standing.outcomes(contender)
    return [
        [corpus for corpus in outcomes if outcomes[corpus] == wanted] for wanted in ("win", "tie", "loss")
    ]


def significance(found: Difference) -> str:
    """The result of one paired test, in words."""
    return "significant" if found.significant else "not significant"


def difference_text(found: Difference) -> str:
    """One paired test, as `versus` prints it."""
    gap, low, high = map(points, (found.difference, *found.interval))
    return f"{gap} points (95%: {low} to {high}), p = {found.p:.2g}, {significance(found)}"


def overall_lines(first: str, second: str, found: OverallDifference) -> list[str]:
    """What `versus --overall` prints: the difference of the means, each board's, and the tally."""
    boards = counted(len(found.boards), "board")
    return [
        f"{first} − {second} in mean {found.metric} over {boards}: {difference_text(found)}.",
        *(f"- on {corpus}: {difference_text(each)}" for corpus, each in found.boards.items()),
        f"Against {second}, {first} {_tally(found.wins, found.ties, found.losses)}. {_CAVEAT}",
    ]


def _lead(leaders: Sequence[tuple[str, int]], score: str, runner_up: str, lead: Difference) -> str:
    """Say who leads. `leaders` has the name and rank of each that isn't significantly behind the best."""
    top = [name for name, rank in leaders if rank == 1]
    close = [name for name, rank in leaders if rank > 1]
    if top[1:]:
        rest = f", and {top[0]} isn't significantly ahead of {listed(close, 'or')}" if close else ""
        return f"{listed(top)} tie for the lead ({score}){rest}."
    if close:
        return (
            f"{top[0]} has the highest score ({score}), but isn't significantly ahead of "
            f"{listed(close, 'or')}."
        )
    return (
        f"{top[0]} leads ({score}), significantly ahead of every other ranked method: it is "
        f"{percent(lead.difference)} points above {runner_up} ({p_text(lead.p)})."
    )


def _stricter_view(leaders: int, rank_interval: tuple[int, int]) -> str:
    """A further sentence for a leader that passes every paired test, but whose rank interval is wider."""
    best, worst = rank_interval
    if leaders > 1 or best == worst:
        return ""
    return f" With every pair of rows tested at once, its rank is only known to be {best} to {worst}."


def _board_by_board(standing: Standing, contender: Contender) -> str:
    wins, ties, losses = wins_ties_losses(standing, contender)
    sentence = f"Board by board, {_name(standing, contender)} {_tally(wins, ties, losses)}."
    rows = {board.dataset.name: row for board, row in zip(standing.boards, contender.rows, strict=True)}
    certain = [corpus for corpus in wins if rows[corpus].rank_interval == (1, 1)]
    if certain != wins:
        sentence += f" By the boards' rank intervals, it is the sole leader of {_some(certain)}."
    return sentence


def _tally(wins: Sequence[str], ties: Sequence[str], losses: Sequence[str]) -> str:
    if not ties and not losses:
        return f"wins on {listed(wins)}, and neither ties nor loses on any"
    return f"wins on {_some(wins)}; ties on {_some(ties)}; and loses on {_some(losses)}"


def _some(corpora: Sequence[str]) -> str:
    return listed(corpora) or "none"


def _name(standing: Standing, contender: Contender) -> str:
    return tagged(contender.label, line_tags(standing, contender))
