"""A folder's tables, found by the names that people call them."""

import unicodedata
from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from twinbench.core.problems import problem, quoted
from twinbench.core.table import Table
from twinbench.datasets.folder.layout import find_one
from twinbench.datasets.readers.files import COLLECTION, named_tables, table_files


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


class Shelf:
    """The tables beside a file of labels. A table file is read only once something names it."""

    def __init__(self, labels: Path) -> None:
        self._labels = labels
        place = find_one(labels.parent, ("tables", COLLECTION))
        if place is None:
            raise problem(labels, None, f"No tables beside it. Put them in tables/ or in {COLLECTION}.")
        self._place = place
        self.tables: dict[str, Table] = {}  # those read so far, by full name
        self._found: dict[str, str] = {}
        self._names_in: dict[str, list[str]] = {}
        self._files: dict[str, Path] = {}
        # From the strictest spelling to the loosest: each maps it to the files or ids that it fits.
        self._spellings: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(4)]
        if place.name.lower() == COLLECTION:
            self.tables = named_tables(place, labels.parent)
            for name in self.tables:
                self._spellings[0][name].add(name)
                self._spellings[-1][name.casefold()].add(name)
        else:
            for path in table_files(place):
                self._add_file(path)

    def find(self, name: str, line: int) -> str:
        """The full name of the table that a line of the labels calls `name`."""
        if name not in self._found:
            self._found[name] = self._look_up(name, line)
        return self._found[name]

    def _add_file(self, path: Path) -> None:
        file = _composed(path.relative_to(self._place).as_posix())
        self._files[file] = path
        parts = PurePosixPath(file)
        spellings = ([file], [file.removesuffix(parts.suffix)], [parts.name, parts.stem])
        for known, names in zip(self._spellings, spellings, strict=False):
            for name in names:
                known[name].add(file)
                self._spellings[-1][name.casefold()].add(file)

    def _fits(self, name: str) -> list[str]:
        as_path = name.replace("\\", "/").removeprefix("./")
        for spelling in (name, as_path, as_path.removeprefix("tables/")):
            keys = (spelling, spelling, spelling, spelling.casefold())
            for known, key in zip(self._spellings, keys, strict=True):
                if key in known:
                    return sorted(known[key])
        return []

    def _look_up(self, name: str, line: int) -> str:
        part = ""
        fits = self._fits(name)
        if not fits and self._files and "#" in name:
            file, _, part = name.rpartition("#")
            fits = self._fits(file)
        if len(fits) == 1 and self._files:
            inside = self._read(fits[0])
            fits = [each for each in inside if each.endswith(f"#{part}")] if part else inside
            if part == "1" and len(inside) == 1:
                fits = inside
        if len(fits) > 1:
            cause = f"{quoted(name)} could be {quoted(fits[0])} or {quoted(fits[1])}. Write the full name."
            raise problem(self._labels, line, cause)
        if not fits:
            near = get_close_matches(name, {*self._spellings[1], *self.tables}, n=1)
            cure = f"Did you mean {quoted(near[0])}?" if near else "Add it, or correct the name."
            raise problem(self._labels, line, f"No table {quoted(name)} in {self._place.name}. {cure}")
        return fits[0]

    def _read(self, file: str) -> list[str]:
        if file not in self._names_in:
            tables = named_tables(self._files[file], self._place)
            self._names_in[file] = [_composed(name) for name in tables]
            self.tables.update(zip(self._names_in[file], tables.values(), strict=True))
        return self._names_in[file]

    def originals(self) -> dict[str, str]:
        """For each table found, the first name in sorted order of those found with the same content."""
        first: dict[Table, str] = {}
        return {name: first.setdefault(self.tables[name], name) for name in sorted(set(self._found.values()))}
