"""Which of a source's entries are wanted: `--include` and `--exclude`."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from fnmatch import translate
from functools import cache
from itertools import product


@dataclass(frozen=True)
class Selection:
    """A pattern matches a name, or any folder or file that holds it. Exclusion wins.

    Attributes:
        include: Glob patterns. If there are any, an entry must match one.
        exclude: Glob patterns.
        only: Whole names. If given, no other entry is wanted.
        prefix: What stands before each name that is asked about, such as `exports.zip#`.
    """

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    only: Collection[str] | None = None
    prefix: str = ""

    def inside(self, name: str) -> Selection:
        """The same selection, for the entries of an archive or a database file."""
        return replace(self, prefix=f"{self.prefix}{name}#")

    def may_want_inside(self, name: str) -> bool:
        """Whether an archive or a database file may hold a wanted table, as far as its own name tells."""
        if self.only is not None:
            return self.prefix + name in self.only
        start = f"{self.prefix}{name}#"
        return not self.include or any(_may_match_after(start, pattern) for pattern in self.include)

    def excludes(self, name: str) -> bool:
        """Whether an entry, or a folder with all that it holds, is left out."""
        return bool(self.exclude and _expression(self.exclude).fullmatch(self.prefix + name))

    def asks_for(self, name: str) -> bool:
        """Whether an entry is wanted by its name or by a pattern, and not just by default."""
        return (self.only is not None or bool(self.include)) and self.wants(name)

    def wants(self, name: str) -> bool:
        """Whether an entry is to be listed."""
        if self.only is not None and self.prefix + name not in self.only:
            return False
        is_included = not self.include or _expression(self.include).fullmatch(self.prefix + name)
        return bool(is_included) and not self.excludes(name)


def _parsed(pattern: str) -> tuple[str, bool]:
    """The pattern without its outer slashes, and whether it matches only from the source's root."""
    return pattern.removeprefix("./").strip("/"), pattern.startswith(("/", "./"))


def _may_match_after(start: str, pattern: str) -> bool:
    """Whether the pattern may match a name that begins with `start`."""
    glob, from_root = _parsed(pattern)
    before_wildcards = re.split(r"[*?\[]", glob)[0]
    return not from_root or start.startswith(before_wildcards) or before_wildcards.startswith(start)


@cache
def _expression(patterns: tuple[str, ...]) -> re.Pattern[str]:
    globs: list[str] = []
    for glob, from_root in map(_parsed, patterns):
        starts = [""] if from_root else ["", "*[/#]"]
        # "**/" also stands for no folder at all.
        middles = [glob, glob.replace("**/", "")]
        globs += map("".join, product(starts, middles, ["", "[/#]*"]))
    return re.compile("|".join(map(translate, globs)))
