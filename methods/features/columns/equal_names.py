"""When two columns have the same name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_SEPARATORS = re.compile(r"[\s_.]+|(?<=\w)-(?=\w)")


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """A name for each column, in which `Order ID` and `order_id` are the same. Repeats are numbered."""
    names = tuple(map(_plain, header))
    if len(set(names)) == len(names):
        return names
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        numbered.append(f"{name}\0{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return tuple(numbered)


def same_names(left: Sequence[str], right: Sequence[str]) -> dict[int, int]:
    """The position in `right` of each name of `left` that it has too. Both are from `column_names`."""
    positions = {name: position for position, name in enumerate(right)}
    return {position: positions[name] for position, name in enumerate(left) if name in positions}


@lru_cache(maxsize=2**16)
def _plain(header: str) -> str:
    return _SEPARATORS.sub("", header.casefold()).replace("\0", "")
