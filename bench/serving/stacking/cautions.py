"""What a user should know of the stacked tables, although they can be stacked."""

from collections.abc import Sequence

from twinbench.core.table import Table
from twinbench.datasets.readers.cells import NUMBER
from twinbench.serving.stacking.layout import Placement
from twinbench.serving.stacking.overlaps import SharedRows


class Cautions:
    """Collects notes on copies, on missing headers and on shared rows, as the tables are seen."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._label_by_digest: dict[str | None, str] = {}
        self._copies: set[str] = set()
        self._names: set[str] = set()  # of the earlier tables' columns

    def see(self, table: Table, label: str, placements: Sequence[Placement]) -> None:
        """Look at one more table."""
        is_first = not self._label_by_digest
        digest = table.exact_digest
        if table.body and digest in self._label_by_digest:
            self._copies.add(label)
            self.notes.append(
                f"{label} is a copy of {self._label_by_digest[digest]}, so its rows are repeated."
            )
        self._label_by_digest.setdefault(digest, label)

        if all(each.by == "new" for each in placements):
            self.notes.append(f"{label} has no column in common with the tables before it. See --map.")

        if any(each.by == "position" for each in placements):
            self.notes.append(f"{label} seems to have no header, so its first line is written as a row.")
            return
        names = {name.casefold() for name in table.header if name}
        if not is_first and names.isdisjoint(self._names) and any(map(NUMBER.fullmatch, names)):
            self.notes.append(f"{label} may lack a header: its first row was taken for one, and is no row.")
        self._names |= names

    def see_overlaps(self, overlaps: Sequence[SharedRows]) -> None:
        """Add a note for each overlap, except those of copies, which have a note already."""
        self.notes += [each.summary() for each in overlaps if each.table not in self._copies]
