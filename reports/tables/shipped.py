"""The published boards' and standings' sheets, stored beside their records when they are published.

Ranking every record anew takes seconds, and gives the same answer each time.
"""

from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from twinbench.core.record import Record
from twinbench.reports.published import PUBLISHED
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.boards import board_sheet
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.standings import standing_sheet
from twinbench.results.boards import Board
from twinbench.results.standing import Standing

SHEETS_FILE = "sheets.json"


class KeyedSheet(Record):
    """A board's sheet, or with no dataset a standing's."""

    task: str
    dataset: str | None
    sheet: Sheet


def keyed_sheets(items: Sequence[Board | Standing]) -> list[KeyedSheet]:
    """One an item, in their order."""
    board_set = BoardSet(item for item in items if isinstance(item, Board))
    return [
        KeyedSheet.model_construct(
            task=item.task.name, dataset=item.dataset.name, sheet=board_sheet(board_set, item)
        )
        if isinstance(item, Board)
        else KeyedSheet.model_construct(task=item.task.name, dataset=None, sheet=standing_sheet(item))
        for item in items
    ]


def shipped_text(items: Sequence[Board | Standing]) -> str:
    """The content of SHEETS_FILE: a JSON array, with a line a sheet."""
    lines = (each.model_dump_json(exclude_defaults=True) for each in keyed_sheets(items))
    return "[\n" + ",\n".join(lines) + "\n]\n"


def shipped_sheets(folder: Path = PUBLISHED) -> list[KeyedSheet]:
    """What shipped_text() stored."""
    return TypeAdapter(list[KeyedSheet]).validate_json((folder / SHEETS_FILE).read_bytes())
