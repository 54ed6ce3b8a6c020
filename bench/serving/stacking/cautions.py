"""What a user should know of the stacked tables, although they can be stacked."""

import re
from collections.abc import Sequence

from twinbench.core.problems import quoted
from twinbench.core.table import Table
from twinbench.datasets.readers.cells import NUMBER
from twinbench.serving.stacking.layout import Placement

_DECIMAL = re.compile(r"[-+]?\d+([.,])\d+")
_ROWS_LOOKED_AT = 50


class Cautions:
    """Collects a sentence for each, as the tables are seen."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._label_by_digest: dict[str | None, str] = {}
        self._decimal_marks: dict[int, dict[str, str]] = {}  # by output column: a table that uses each

    def see(self, table: Table, label: str, placements: Sequence[Placement], names: Sequence[str]) -> None:
        """Look at one more table. `names` are those of the output's columns."""
        digest = table.exact_digest
        if table.body and digest in self._label_by_digest:
            self.notes.append(
                f"{label} is a copy of {self._label_by_digest[digest]}, so its rows are repeated."
            )
        self._label_by_digest.setdefault(digest, label)

        if all(each.by == "new" for each in placements):
            self.notes.append(f"{label} has no column in common with the tables before it. See --map.")

        has_known_name = any(each.by in ("first", "name", "mapping") for each in placements)
        if not has_known_name and any(map(NUMBER.fullmatch, table.header)):
            self.notes.append(f"{label} may lack a header: its first row was taken for one, and is no row.")

        top = zip(*table.body[:_ROWS_LOOKED_AT], strict=True)
        for cells, placement in zip(top, placements, strict=False):
            if placement.target is not None:
                self._see_decimals(cells, label, placement.target, names[placement.target])

    def _see_decimals(self, cells: Sequence[str], label: str, target: int, name: str) -> None:
        marks = {found[1] for found in map(_DECIMAL.fullmatch, cells) if found}
        seen = self._decimal_marks.setdefault(target, {})
        if len(marks) == 1 and marks.isdisjoint(seen):
            seen[marks.pop()] = label
            if len(seen) == 2:
                self.notes.append(
                    f"{quoted(name)} has numbers with a comma from {seen[',']}, and with a point from "
                    f"{seen['.']}. Both are written as they are."
                )
