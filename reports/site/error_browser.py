"""The data of the error browser. Methods err on the same tables, so each is kept once."""

from typing import Any

from twinbench.core.hashing import digest
from twinbench.reports.tables.catalogue import Catalogue
from twinbench.reports.tasks.mistakes import Side
from twinbench.reports.tasks.view import VIEWS


def error_data(catalogue: Catalogue) -> dict[str, Any]:
    """{"sides": [...], "boards": {slug: [{"label", "mistakes"}, ...]}}; a mistake numbers its sides."""
    places: dict[str, int] = {}
    sides: list[dict[str, Any]] = []

    def place(side: Side) -> int:
        number = places.setdefault(digest(vars(side)), len(places))
        if number == len(sides):
            sides.append(vars(side))
        return number

    boards = {}
    for board in catalogue.boards:
        describe = VIEWS[board.task.name].mistakes
        boards[catalogue.slug(board)] = [
            {
                "label": row.label,
                "mistakes": [
                    vars(mistake) | {"sides": [place(side) for side in mistake.sides]}
                    for mistake in describe(row.runs[0].examples().model_dump())
                ],
            }
            for row in board.rows
            if not row.published
        ]
    return {"sides": sides, "boards": boards}
