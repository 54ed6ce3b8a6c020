"""How the files of two tables differ beyond their cells. People delete files by these verdicts."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.other_content import OtherContent, may_have_other_content
from twinbench.datasets.sources.references import local_path, other_content_at, split_reference
from twinbench.serving.relations.differences import Names
from twinbench.serving.relations.explanation import Explanation, TableDifference


def with_file_differences(
    explanation: Explanation,
    first: object,
    second: object,
    encodings: tuple[str | None, str | None] = (None, None),
) -> Explanation:
    """Add how the tables' files differ to an explanation. It stays `exact` only if either may be deleted."""
    if explanation.relation not in ("duplicate", "contains", "contained"):
        return explanation
    if explanation.exact and _are_one_file(first, second):
        text = "both paths lead to the same file: deleting it loses the table under both names"
        return replace(explanation, exact=False, differences=[TableDifference("same_file", 0, text)])
    contents = other_content_of(first, encodings[0]), other_content_of(second, encodings[1])
    found = content_differences(contents, ("the first", "the second"))
    if not found:
        return explanation
    return replace(explanation, exact=False, differences=[*explanation.differences, *found])


def other_content_of(source: object, encoding: str | None) -> OtherContent | None:
    """What a table's file holds beside it. A table in memory has no file."""
    if not (isinstance(source, str | os.PathLike) and may_have_other_content(os.fspath(source))):
        return None
    try:
        with guessed_encodings():  # reading the table has already reported any guess
            return other_content_at(source, encoding)
    except (UserError, OSError):
        return OtherContent("is in a file that couldn't be checked for other content", os.fspath(source))


def content_differences(
    contents: tuple[OtherContent | None, OtherContent | None], names: Names
) -> list[TableDifference]:
    """A difference for each file that holds more than its table, unless the two files are equal."""
    if contents[0] == contents[1]:
        return []
    return [
        TableDifference("other_content", 0, f"{name} {content.description}")
        for name, content in zip(names, contents, strict=True)
        if content
    ]


def _are_one_file(first: object, second: object) -> bool:
    """Whether two different paths lead to one file, through a symbolic link."""
    one, other = _local_file(first), _local_file(second)
    if one is None or other is None:
        return False
    return one.absolute() != other.absolute() and one.resolve() == other.resolve()


def _local_file(source: object) -> Path | None:
    return local_path(split_reference(source)[0]) if isinstance(source, str | os.PathLike) else None
