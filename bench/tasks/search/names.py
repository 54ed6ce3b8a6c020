"""Tables by the names that people's files call them: with or without a folder or an ending, in any case."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath


class Spellings:
    """A look-up among ids, which are usually files' paths."""

    def __init__(self, ids: Iterable[str]) -> None:
        # From the strictest spelling to the loosest: each maps it to the ids that it fits.
        self._levels: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(4)]
        for each in ids:
            name = unicodedata.normalize("NFC", each)
            file = PurePosixPath(name.rpartition("#")[0] or name)
            whole = PurePosixPath(name)
            loose = [
                whole.name,
                whole.stem,
                str(file),
                str(file).removesuffix(file.suffix),
                file.name,
                file.stem,
            ]
            spellings = (
                [name],
                [name.removesuffix(whole.suffix)],
                loose,
                [text.casefold() for text in (name, *loose)],
            )
            for level, texts in zip(self._levels, spellings, strict=True):
                for text in texts:
                    level[text].add(each)

    def fits(self, typed: str) -> list[str]:
        """The ids that the strictest spelling which fits any could mean, sorted."""
        name = unicodedata.normalize("NFC", typed)
        parts = name.replace("\\", "/").split("/")
        # A path from further up, such as datalake/a.csv, loses its leading folders one by one.
        for text in (name, *("/".join(parts[start:]) for start in range(len(parts)))):
            for level, key in zip(self._levels, (text, text, text, text.casefold()), strict=True):
                if key in level:
                    return sorted(level[key])
        return []
