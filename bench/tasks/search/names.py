"""Tables by the names that people's files call them: with or without a folder or an ending, in any case."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from twinbench.core.files import COMPRESSED_EXTENSIONS


class Spellings:
    """A look-up among ids, which are usually files' paths."""

    def __init__(self, ids: Iterable[str]) -> None:
        # Each maps a spelling to the ids that it fits.
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._paths: dict[str, set[str]] = defaultdict(set)
        self._base_names: dict[str, set[str]] = defaultdict(set)
        for each in ids:
            name = unicodedata.normalize("NFC", each)
            self._exact[name].add(each)
            file = name.rpartition("#")[0]
            for path in filter(None, (_loose(name), _loose(file))):
                for text in _with_and_without_endings(path):
                    self._paths[text].add(each)
                    self._base_names[text.rpartition("/")[2]].add(each)

    def fits(self, typed: str) -> list[str]:
        """The ids that it could mean, in the strictest sense in which it means any. They are sorted."""
        name = unicodedata.normalize("NFC", typed)
        parts = name.replace("\\", "/").split("/")
        # A path from further up, such as datalake/a.csv, loses its leading folders one by one.
        for path in (name, *("/".join(parts[start:]) for start in range(len(parts)))):
            if found := self._exact.get(path) or self._paths.get(_loose(path)):
                return sorted(found)
        return sorted(self._base_names.get(_loose(name), ()))


def _with_and_without_endings(path: str) -> list[str]:
    """Such as `a.csv` and `a`, or for a compressed file `a.csv.gz`, `a.csv` and `a`."""
    ending = PurePosixPath(path).suffix
    shorter = path.removesuffix(ending)
    if ending in COMPRESSED_EXTENSIONS:
        return [path, shorter, shorter.removesuffix(PurePosixPath(shorter).suffix)]
    return [path, shorter]


def _loose(name: str) -> str:
    """A form of the name that is the same in any letter case, and with any kind of space."""
    return unicodedata.normalize("NFKC", name).casefold()
