"""The rules for columns that all files of labels share."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from twinbench.core.exchange import FileRow
from twinbench.core.problems import problem
from twinbench.core.typed_text import folded
from twinbench.datasets.readers.records import read_records


def read_rows(
    path: Path,
    required: Sequence[str],
    *,
    encoding: str | None = None,
    aliases: Mapping[str, Sequence[str]] | None = None,
) -> list[FileRow]:
    """The rows of a file of labels. There must be at least one, and each must have every required value."""
    records = read_records(path, required, encoding=encoding, aliases=aliases)
    if not records:
        raise problem(path, None, "No rows below the header. Add some.")
    for record in records:
        for column in required:
            if not record.values[column]:
                raise problem(path, record.line, f"The {column} is empty. Fill it in, or remove the row.")
    return records


def is_given(path: Path, records: Sequence[FileRow], column: str) -> bool:
    """Whether an optional column is filled in. One that is filled on only some rows raises `UserError`."""
    empty = [record for record in records if not record.values.get(column)]
    if 0 < len(empty) < len(records):
        cause = f"The {column} is empty, but other rows have one. Fill it in, or remove the row."
        raise problem(path, empty[0].line, cause)
    return not empty


def row_groups(path: Path, records: Sequence[FileRow]) -> list[str]:
    """Each row's group, in one spelling. All are empty if the file gives no groups."""
    if not is_given(path, records, "group"):
        return [""] * len(records)
    return one_spelling(record.values["group"] for record in records)


def loosely(text: str) -> str:
    """A key for a text that ignores letter case, spacing, the style of quotes and a final full stop."""
    plain = folded(text)
    return plain.removesuffix(".") or plain


def one_spelling(values: Iterable[str]) -> list[str]:
    """`Rivers` and `rivers` are one name. The spelling that stands for both doesn't depend on their order."""
    typed = list(values)
    plainest_last = sorted(set(typed), key=lambda value: (value.isascii(), -len(value), value))
    spellings = {loosely(value): value for value in plainest_last}
    return [spellings[loosely(value)] for value in typed]
