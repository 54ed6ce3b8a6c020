"""The columns of JSON records, which become known only as the records are read."""

from dataclasses import dataclass, field
from typing import Any

from twinbench.datasets import limits
from twinbench.datasets.readers.cells import value_text

_MOST_NESTED_FIELDS = 100  # an object with more is keyed by data, such as names or dates, and not by fields


@dataclass(slots=True)
class _Field:
    name: str
    column: int | None = None
    has_values: bool = False
    inner: dict[str, "_Field"] = field(default_factory=dict)


class RecordColumns:
    """Gives each field a column. The fields of a nested object have their own, named as `outer.inner`."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._record = _Field("")
        self._vacant: list[int] = []
        self._padding = 0

    def row(self, record: dict[str, Any]) -> list[Any]:
        """The record's values, with None for each known column that it lacks."""
        cells: dict[int, Any] = {}
        self._place(record, self._record, cells, depth=0)
        self._padding = limits.excess_padding(self._padding, len(self.names), len(cells))
        return list(map(cells.get, range(len(self.names))))

    def _place(self, record: dict[str, Any], outer: _Field, cells: dict[int, Any], depth: int) -> None:
        limits.check_nesting(depth)
        for key, value in record.items():
            known = outer.inner.get(key)
            if known is None:
                known = outer.inner[key] = _Field(f"{outer.name}.{key}" if depth else key)
            if isinstance(value, dict) and value and _has_room(known, value):
                if known.column is not None and not known.has_values:  # it was only ever null
                    self._vacant.append(known.column)
                    known.column = None
                self._place(value, known, cells, depth + 1)
            elif value is not None and value != {}:
                known.has_values = True
                cells[self._column(known)] = value
            elif not known.inner:
                cells[self._column(known)] = None

    def _column(self, known: _Field) -> int:
        if known.column is None:
            if not self._vacant:
                self._vacant.append(len(self.names))
                self.names.append("")
            known.column = self._vacant.pop()
            self.names[known.column] = value_text(known.name)
        return known.column


def _has_room(known: _Field, value: dict[str, Any]) -> bool:
    return len(known.inner) + len(value.keys() - known.inner.keys()) <= _MOST_NESTED_FIELDS
