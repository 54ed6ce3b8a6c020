"""Tables with pairs.csv."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from twinbench.core.exchange import FileRow, read_number
from twinbench.core.problems import problem, quoted
from twinbench.datasets.folder.columns import is_given, loosely, read_rows, row_groups
from twinbench.datasets.folder.layout import find_records
from twinbench.datasets.folder.table_finder import TableFinder, TableSettings
from twinbench.datasets.tables.pairing import corpus_of
from twinbench.tasks.tables.types import Pair, TableCorpus


class PairSettings(TableSettings, frozen=True):
    """dataset.toml beside pairs.csv."""

    keep_self_pairs: bool = False  # any method gets them right, so they only flatter it


TASK = "tables"
SETTINGS = PairSettings
MIN_GROUPS = 3
_LABELS = {
    **dict.fromkeys(("1", "true", "yes", "similar"), True),
    **dict.fromkeys(("0", "false", "no", "dissimilar", "not similar"), False),
}


def find(folder: Path) -> Path | None:
    """The file of pairs, if the folder has one."""
    return find_records(folder, "pairs")


def load(path: Path, settings: PairSettings) -> TableCorpus:
    """The pairs, with the tables that they name."""
    records = read_rows(path, ("query", "candidate", "label"), encoding=settings.encoding)
    labels = [_label(path, record) for record in records]
    graded = is_given(path, records, "grade")
    grades = [_grade(path, record) for record in records] if graded else list(map(float, labels))
    folds = _folds(path, records)

    finder = TableFinder(path, settings)
    queries = [finder.find(record.values["query"], record.line) for record in records]
    candidates = [finder.find(record.values["candidate"], record.line) for record in records]
    originals = finder.originals()
    given_groups = row_groups(path, records)
    groups = [group or originals[query] for group, query in zip(given_groups, queries, strict=True)]

    rows = zip(queries, candidates, labels, grades, groups, folds, strict=True)
    by_line = {record.line: Pair(*row) for record, row in zip(records, rows, strict=True)}
    if not settings.keep_self_pairs:
        by_line = {line: p for line, p in by_line.items() if originals[p.query] != originals[p.candidate]}
    _check_agreement(path, by_line, originals)
    pairs = _without_repeats(path, by_line)
    if len(by_line) < len(records) and not any(pair.label for pair in pairs):
        cure = "Add others, or put keep_self_pairs = true in dataset.toml."
        raise problem(path, None, f"Every similar pair is of a table with itself or its copy. {cure}")
    check_usable(path, pairs, "Add pairs for more queries, or give more values of group.")
    dropped = {
        "pairs of a table with itself": len(records) - len(by_line),
        "repeated rows": len(by_line) - len(pairs),
    }
    return corpus_of(finder.tables, pairs, dropped)


def check_usable(path: Path, pairs: Sequence[Pair], cure_for_groups: str) -> None:
    """Refuse pairs that have one label only, or too few groups for the folds."""
    if len({pair.label for pair in pairs}) == 1:
        kind = "similar" if pairs[0].label else "dissimilar"
        raise problem(path, None, f"One class only: every pair is {kind}. Add some of the other kind.")
    groups = len({pair.group for pair in pairs})
    if groups < MIN_GROUPS:
        cause = f"Too few groups for the folds: {groups}, where {MIN_GROUPS} are needed."
        raise problem(path, None, f"{cause} {cure_for_groups}")


def _whole(text: str) -> str:
    """A spreadsheet or pandas may have written 1 as 1.0."""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)


def _label(path: Path, record: FileRow) -> bool:
    typed = record.values["label"]
    label = _LABELS.get(_whole(loosely(typed)))
    if label is None:
        cure = "Write 1, true, yes or similar; or 0, false, no or dissimilar."
        raise problem(path, record.line, f"Unknown label {quoted(typed)}. {cure}")
    return label


def _grade(path: Path, record: FileRow) -> float:
    grade = read_number(path, record, "grade")
    if grade < 0:
        raise problem(path, record.line, f"The grade {grade:g} is negative. Give irrelevant tables 0.")
    return grade


def _folds(path: Path, records: Sequence[FileRow]) -> list[int | None]:
    """Each row's fold, counted from 0. Folds with numbers come first, in their order, and then named ones."""
    if not is_given(path, records, "fold"):
        return [None] * len(records)
    names = [_whole(loosely(record.values["fold"])).lstrip("0") for record in records]
    ordered = sorted(set(names), key=lambda name: (bool(name.strip("0123456789")), len(name), name))
    if len(ordered) < 2:
        raise problem(path, None, "Every pair is in the same fold. Give two or more, or remove the column.")
    numbers = {name: number for number, name in enumerate(ordered)}
    return [numbers[name] for name in names]


def _check_agreement(path: Path, by_line: Mapping[int, Pair], originals: Mapping[str, str]) -> None:
    first_lines: dict[frozenset[str], int] = {}
    for line, pair in by_line.items():
        first_line = first_lines.setdefault(
            frozenset((originals[pair.query], originals[pair.candidate])), line
        )
        first = by_line[first_line]
        if first.label != pair.label:
            same_names = {first.query, first.candidate} == {pair.query, pair.candidate}
            other = "them" if same_names else f"{_sides(first)}, which have the same content,"
            cause = (
                f"Contradictory labels for {_sides(pair)}: line {first_line} gives {other} the opposite one."
            )
            raise problem(path, line, f"{cause} Correct or remove one.")


def _without_repeats(path: Path, by_line: Mapping[int, Pair]) -> list[Pair]:
    first_lines: dict[tuple[str, str, str], int] = {}
    for line, pair in by_line.items():
        first_line = first_lines.setdefault((pair.query, pair.candidate, pair.group), line)
        if by_line[first_line] != pair:
            cause = f"{_sides(pair)} have another grade or fold on line {first_line}. Remove one row."
            raise problem(path, line, cause)
    return [by_line[line] for line in first_lines.values()]


def _sides(pair: Pair) -> str:
    return f"{quoted(pair.query)} and {quoted(pair.candidate)}"
