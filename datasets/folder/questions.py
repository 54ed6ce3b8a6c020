"""Questions with their patterns, or with SQL to take the patterns from."""

import re
from collections.abc import Sequence
from pathlib import Path

from twinbench.core.problems import in_file, on_line, problem, quoted
from twinbench.datasets.folder.columns import is_given, loosely, one_spelling, read_rows
from twinbench.datasets.folder.splitting import split_questions
from twinbench.datasets.readers.records import Record
from twinbench.tasks.patterns.types import Part, Pattern, PatternCorpus, Question

_HELD_OUT_SHARE = 0.15
_PARTS: dict[str, Part] = {
    "train": "train",
    "training": "train",
    "dev": "dev",
    "development": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
    "testing": "test",
}


def load_questions(path: Path, sql_dialect: str) -> PatternCorpus:
    records = read_rows(path, ["text"])
    constituents, patterns = _patterns(path, records, sql_dialect)
    if len(set(patterns)) == 1:
        raise problem(path, None, "One class only: every question has the same pattern. Add others.")
    wordings = [_wording(record.values["text"]) for record in records]
    grouped = is_given(path, records, "group")
    groups = one_spelling(record.values["group"] for record in records) if grouped else wordings
    parts = _parts(path, records, wordings, groups)
    questions = tuple(
        Question(str(record.line), record.values["text"], pattern, group, part)
        for record, pattern, group, part in zip(records, patterns, groups, parts, strict=True)
    )
    _check_agreement(path, questions)
    return PatternCorpus(constituents, questions)


def _wording(text: str) -> str:
    return loosely(text).rstrip(" .?!。") or text


def _patterns(path: Path, records: Sequence[Record], dialect: str) -> tuple[tuple[str, ...], list[Pattern]]:
    columns = sorted(name for name in records[0].values if re.fullmatch("pattern_.+", name))
    if is_given(path, records, "pattern"):
        if columns:
            raise problem(path, None, f"Has both pattern and {quoted(columns[0])}. Keep one kind.")
        columns = ["pattern"]
    if columns:
        values = [one_spelling(record.values[column] for record in records) for column in columns]
        patterns = list(zip(*values, strict=True))
        for record, pattern in zip(records, patterns, strict=True):
            if not any(pattern):
                raise problem(path, record.line, "The pattern is empty. Fill it in, or remove the row.")
        return tuple(column.removeprefix("pattern_") for column in columns), patterns
    if not is_given(path, records, "sql"):
        raise problem(path, None, "No patterns. Fill a column named pattern or sql, or several pattern_NAME.")
    return _sql_patterns(path, records, dialect)


def _sql_patterns(
    path: Path, records: Sequence[Record], dialect: str
) -> tuple[tuple[str, ...], list[Pattern]]:
    from twinbench.tasks.patterns.sql import CONSTITUENTS, check_dialect, sql_pattern

    with in_file(path.with_name("dataset.toml")):
        check_dialect(dialect)
    patterns = []
    for record in records:
        with in_file(path), on_line(record.line):
            patterns.append(sql_pattern(record.values["sql"], dialect))
    return CONSTITUENTS, patterns


def _parts(path: Path, records: Sequence[Record], wordings: list[str], groups: list[str]) -> list[Part]:
    if not is_given(path, records, "split"):
        with in_file(path):
            return split_questions(wordings, groups, {"test": _HELD_OUT_SHARE, "dev": _HELD_OUT_SHARE})
    parts = [_part(path, record) for record in records]
    for needed in ("train", "test"):
        if needed not in parts:
            raise problem(path, None, f"No question's split is {needed}. Add some, or remove the column.")
    if "dev" not in parts:
        train = [place for place, part in enumerate(parts) if part == "train"]
        with in_file(path):
            cut = split_questions(
                [wordings[place] for place in train],
                [groups[place] for place in train],
                {"dev": _HELD_OUT_SHARE},
            )
        for place, part in zip(train, cut, strict=True):
            parts[place] = part
    return parts


def _part(path: Path, record: Record) -> Part:
    typed = record.values["split"]
    if loosely(typed) not in _PARTS:
        raise problem(path, record.line, f"Unknown split {quoted(typed)}. Write train, dev or test.")
    return _PARTS[loosely(typed)]


def _check_agreement(path: Path, questions: Sequence[Question]) -> None:
    """Asked of another table, the same words may mean another query: so this holds within a group only."""
    firsts: dict[tuple[str, str], Question] = {}
    for question in questions:
        first = firsts.setdefault((_wording(question.text), question.group), question)
        if first.pattern != question.pattern:
            cause = f"Contradictory labels: line {first.id} gives {quoted(question.text)} another pattern."
            raise problem(path, int(question.id), f"{cause} Correct one, or put them in different groups.")
