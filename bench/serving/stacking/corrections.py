"""The user's corrections to where `stack` puts each column."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.table import clean
from twinbench.datasets.readers.records import read_records

MappingLike: TypeAlias = "str | os.PathLike[str] | Mapping[str, str] | Iterable[Mapping[str, Any]]"


class Correction(NamedTuple):
    """A column, and the output's column that it goes to. An empty `to` leaves it out."""

    column: str
    to: str
    table: str = ""  # if empty, any table but the first
    position: int | None = None  # from 0, for a table in which the name is repeated
    has_no_header: bool = False  # `column` is then a cell of the table's first row


class Corrections:
    """Gives each table its corrections, and notices those that no table took."""

    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._unused = dict.fromkeys(corrections)
        self._by_table: dict[str, list[Correction]] = {}
        for each in corrections:
            self._by_table.setdefault(_plain_path(each.table), []).append(each)

    def of_table(self, label: str, header: Sequence[str], is_first: bool) -> dict[int, Correction]:
        """The correction of each column that has one, by position. A table's own outrank general ones."""
        general = [] if is_first else self._by_table.get("", [])
        corrected = {}
        for correction in [*general, *self._by_table.get(_plain_path(label), [])]:
            positions = [position for position, name in enumerate(header) if name == correction.column]
            if len(positions) > 1 and correction.position not in positions:
                raise UserError(
                    f"{label} has {len(positions)} columns named {quoted(correction.column)}. "
                    "Say which is meant by its `position` in a --mapping file."
                )
            if positions:
                position = correction.position if correction.position in positions else positions[0]
                corrected[position] = correction
                self._unused.pop(correction, None)
        return corrected

    def require_tables(self, labels: Iterable[str]) -> None:
        """Refuse a correction for a table that isn't being stacked."""
        known = {"", *map(_plain_path, labels)}
        for table in self._by_table.keys() - known:
            raise UserError(
                f"The mapping names {quoted(table)}, which isn't being stacked. Correct that name."
            )

    def require_all_used(self) -> None:
        """Refuse a correction that named no column, which is probably misspelt."""
        for correction in self._unused:
            holder = correction.table or "any table after the first"
            raise UserError(
                f"No column {quoted(correction.column)} in {holder}. Spell it as --dry-run prints it."
            )


def corrections_of(mapping: MappingLike | None) -> list[Correction]:
    """Read the corrections from a file, from records with `column` and `to`, or from a dict of names."""
    if mapping is None:
        return []
    if isinstance(mapping, str | os.PathLike):
        records = read_records(Path(mapping).expanduser(), ["column", "to"])
        return [_correction(record.values) for record in records]
    if isinstance(mapping, Mapping):
        return [_correction({"column": column, "to": to}) for column, to in mapping.items()]
    return [_correction(record) for record in mapping]


def _correction(record: Any) -> Correction:
    is_complete = isinstance(record, Mapping) and {"column", "to"} <= record.keys()
    if not is_complete or not isinstance(record["to"], str | None):
        raise UserError('A mapping is {"town": "city"}, or a list of records with "column" and "to".')
    position = str(record.get("position", ""))
    return Correction(
        clean(str(record["column"])),
        clean(record["to"] or ""),
        str(record.get("table") or ""),
        int(position) if position.isdecimal() else None,
        has_no_header=record.get("by") == "position",
    )


def _plain_path(label: str) -> str:
    return label.removeprefix("./")
