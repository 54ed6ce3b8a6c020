"""The data of the error browser. Methods err on the same tables, so each is kept once."""

from typing import Any

from twinbench.core.hashing import digest
from twinbench.core.mistakes import Mistake, Side
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tasks import view_of


def error_data(board_set: BoardSet) -> dict[str, Any]:
    """The worst errors of the user's rows, as JSON for the page.

    It is {"sides": [...], "boards": {slug: [{"label", "mistakes"}, ...]}}. A mistake gives the positions of
    its sides in the first list.
    """
    sides: dict[str, tuple[int, Side]] = {}

    def number(side: Side) -> int:
        return sides.setdefault(digest(vars(side)), (len(sides), side))[0]

    def described(mistake: Mistake) -> dict[str, Any]:
        panels = [
            [each.heading, [[number(side), fact] for side, fact in each.sides]] for each in mistake.panels
        ]
        return vars(mistake) | {"panels": panels}

    boards = {
        board_set.slug(board): [
            {
                "label": row.label,
                "mistakes": list(map(described, view_of(board.task.name).mistakes(row.runs[0]))),
            }
            for row in board.rows
            if not row.published
        ]
        for board in board_set.boards
    }
    return {"sides": [vars(side) for _, side in sides.values()], "boards": boards}
