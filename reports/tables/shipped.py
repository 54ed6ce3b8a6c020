"""The published boards and standings, ready ranked. They are stored beside the records by publishing.

Ranking every record anew takes seconds, and gives the same answer each time.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from math import isclose
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from pydantic import TypeAdapter

from twinbench.core.perturbations import NO_CAPTIONS, perturbed_name
from twinbench.core.record import Record
from twinbench.reports.published import runs_of_corpora
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.boards import board_sheet
from twinbench.reports.tables.flat import flat_records
from twinbench.reports.tables.remembered import remembered_rankings
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.standings import missing_boards, standing_sheet
from twinbench.results.boards import Board, build_boards
from twinbench.results.standing import Standing, standings_of
from twinbench.results.store import StoredRun
from twinbench.tasks import task_names


class _Keyed(Record):
    """One form of a board, or with no dataset of a standing."""

    file: ClassVar[str]
    task: str
    dataset: str | None

    @classmethod
    def of(cls, items: Sequence[Board | Standing]) -> list[Self]:
        """One an item, in their order."""
        board_set = BoardSet(item for item in items if isinstance(item, Board))
        return [
            cls.model_construct(
                task=item.task.name,
                dataset=item.dataset.name if isinstance(item, Board) else None,
                **cls._content(board_set, item),
            )
            for item in items
        ]

    @staticmethod
    def _content(board_set: BoardSet, item: Board | Standing) -> dict[str, Any]:
        raise NotImplementedError


KeyedT = TypeVar("KeyedT", bound=_Keyed)


class KeyedSheet(_Keyed):
    """As it is printed."""

    file = "sheets.json"
    sheet: Sheet

    @staticmethod
    def _content(board_set: BoardSet, item: Board | Standing) -> dict[str, Any]:
        return {"sheet": board_sheet(board_set, item) if isinstance(item, Board) else standing_sheet(item)}


class KeyedRecords(_Keyed):
    """Its rows for programs: nested for JSON, and flat for CSV."""

    file = "rows.json"
    nested: list[dict[str, Any]]
    flat: list[dict[str, Any]]
    left_out: list[str] = []  # sentences on a user's rows that have no record

    @staticmethod
    def _content(board_set: BoardSet, item: Board | Standing) -> dict[str, Any]:
        left_out = missing_boards(item) if isinstance(item, Standing) else []
        return {"nested": item.records(), "flat": flat_records(item), "left_out": left_out}


def shipped_texts(items: Sequence[Board | Standing], folder: Path) -> dict[Path, str]:
    """What each file should hold: a JSON array, with a line an item. Perturbed boards are left out."""
    items = [item for item in items if not (isinstance(item, Board) and item.dataset.perturbation)]
    texts = {}
    for form in (KeyedSheet, KeyedRecords):
        lines = (each.model_dump_json(exclude_defaults=True) for each in form.of(items))
        file, text = folder / form.file, "[\n" + ",\n".join(lines) + "\n]\n"
        stored = file.read_text(encoding="utf-8") if file.is_file() else ""
        texts[file] = stored if _agree(stored, text) else text
    return texts


def among_published(
    form: type[KeyedT], own: Sequence[StoredRun], overall: bool, folder: Path
) -> list[KeyedT]:
    """Every board, or standing, of a user's runs and the published ones.

    Only the corpora that `own` touches, or for standings the tasks, are ranked anew. Each is then
    remembered, so that a further run costs the ranking of its own corpus or task alone.
    """
    reader: TypeAdapter[list[KeyedT]] = TypeAdapter(list[form])  # type: ignore[valid-type]
    shipped = reader.validate_json((folder / form.file).read_bytes())
    tasks, corpora = {run.result.task for run in own}, {run.result.dataset.name for run in own}

    def standings(runs: Sequence[StoredRun]) -> Sequence[Standing]:
        names = {each.dataset for each in shipped if each.dataset and each.task == runs[0].result.task}
        names |= {perturbed_name(name, NO_CAPTIONS) for name in names}
        return standings_of([*runs, *runs_of_corpora(names, folder)])

    def boards(runs: Sequence[StoredRun]) -> Sequence[Board]:
        return build_boards([*runs, *runs_of_corpora((run.result.dataset.name for run in runs), folder)])

    def ranked(runs: Sequence[StoredRun]) -> str:
        return reader.dump_json(form.of(standings(runs) if overall else boards(runs))).decode()

    if overall:
        items = [each for each in shipped if not each.dataset and each.task not in tasks]
        name, groups = f"{form.file}, overall", _by_task(own)
    else:
        items = [each for each in shipped if each.dataset and each.dataset not in corpora]
        name, groups = form.file, _by_corpus(own)
    for ranking in remembered_rankings(name, groups, folder, ranked) if own else ():
        items += reader.validate_json(ranking)
    order = task_names()
    return sorted(items, key=lambda each: (order.index(each.task), each.dataset or ""))


def _by_task(runs: Sequence[StoredRun]) -> list[list[StoredRun]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.result.task].append(run)
    return list(groups.values())


def _by_corpus(runs: Sequence[StoredRun]) -> list[list[StoredRun]]:
    """Group runs by their corpus's name. Equal corpora of different names share a board, and so a group."""
    names = defaultdict(set)
    for run in runs:
        names[run.result.dataset.fingerprint].add(run.result.dataset.name)
    copied = {name for each in names.values() if len(each) > 1 for name in each}
    groups = defaultdict(list)
    for run in runs:
        name = run.result.dataset.name
        groups[None if name in copied else name].append(run)
    return list(groups.values())


def _agree(first: str, second: str) -> bool:
    """Whether two JSON texts differ at most in their fractions' last bits, as they do between processors."""
    fractions: tuple[list[str], list[str]] = [], []
    try:
        shapes = [
            json.loads(text, parse_float=own.append)
            for text, own in zip((first, second), fractions, strict=True)
        ]
    except ValueError:
        return False
    if shapes[0] != shapes[1] or len(fractions[0]) != len(fractions[1]):
        return False
    return all(isclose(float(a), float(b), abs_tol=1e-9) for a, b in zip(*fractions, strict=True))
