"""A folder of questions with their patterns, or with SQL to take the patterns from."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, problem, quoted
from twinbench.datasets.folder.layout import RECORD_EXTENSIONS, find_one, find_records
from twinbench.datasets.folder.settings import FolderSettings
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.input_file import InputFile
from twinbench.tasks.patterns import splits
from twinbench.tasks.patterns.types import PART_NAMES, PARTS, UNPARSED, Part, PatternCorpus, Question, wording

_HELD_OUT_SHARE = 0.15
# With fewer questions or groups, a test part of 15% is too small to tell methods apart.
_FEWEST_QUESTIONS_FOR_ONE_SPLIT, _FEWEST_GROUPS_FOR_ONE_SPLIT = 2000, 100
# Databases serve as groups if there are this many, and none holds over this share of the questions.
_FEWEST_DATABASES, _LARGEST_DATABASE = 5, 0.5
_MOST_FILES = 8  # of records, in a folder of parts with their schemas
_TELLING_COLUMN = re.compile(r"\b(question|query|sql|pattern(_\w+)?)\b", re.IGNORECASE)
_QUERY = re.compile(r"\bselect\s.*\sfrom\s", re.IGNORECASE)
_START_CHARACTERS = 2000
_PART_FILES: dict[str, Part] = {**PART_NAMES, "train_spider": "train", "train_others": "train"}


class QuestionSettings(FolderSettings, frozen=True):
    """dataset.toml beside the questions."""

    sql_dialect: str = "sqlite"  # it takes "name", `name` and [name] alike


TASK = "patterns"
SETTINGS = QuestionSettings


def find(folder: Path) -> Path | None:
    """The file of questions, or the first of the files that are named for parts, such as train.json."""
    if path := find_records(folder, "questions"):
        return path
    # Beside another task's labels, or in a lake, a file such as test.csv is something else.
    if find_records(folder, "pairs", "groundtruth") or find_one(folder, ["qrels.txt"]):
        return None
    if sum(path.name.lower().endswith(RECORD_EXTENSIONS) for path in folder.iterdir()) > _MOST_FILES:
        return _parts_among_many_files(folder)
    path = find_records(folder, "examples") or next(iter(_part_files(folder)), None)
    return path if path and _may_hold_questions(path) else None


def load(path: Path, settings: QuestionSettings) -> PatternCorpus:
    """The questions with their schemas, in the user's split or else in one that leaks nothing."""
    from twinbench.datasets.folder.question_rows import Row, parsable_rows, read_question_rows, to_questions
    from twinbench.datasets.folder.question_schemas import folder_schemas

    is_part = path.name.lower().partition(".")[0] in _PART_FILES
    files = _part_files(path.parent) if is_part else {path: PARTS[0]}
    rows = [row for file in files for row in read_question_rows(file, settings.encoding)]
    if len(files) > 1:
        has_test = "test" in files.values()  # without one, the field tests on dev
        parts = {file: part if has_test or part == "train" else "test" for file, part in files.items()}
        rows = [Row(row.path, row.line, {"split": parts[row.path]} | row.values) for row in rows]
    given_count = len(rows)
    rows = parsable_rows(rows, settings.sql_dialect)
    dropped = {UNPARSED: given_count - len(rows)} if len(rows) < given_count else {}
    constituents, questions = to_questions(rows, settings.sql_dialect)
    if len({question.pattern for question in questions}) == 1:
        raise problem(path, None, "One class only: every question has the same pattern. Add others.")
    questions, schemas = folder_schemas(path.parent, rows, questions, settings.sql_dialect, settings.encoding)
    corpus = PatternCorpus(constituents, (), dropped, schemas, sql_dialect=settings.sql_dialect)
    if any(question.skeleton for question in questions):
        # Real queries seldom repeat a whole pattern, so its accuracy can't tell methods apart.
        corpus = replace(corpus, main_metric="example_score")
    grouped = _grouped(questions)
    named = [row.values.get("split", "") for row in rows]
    for row, name in zip(rows, named, strict=True):
        if any(named) and wording(name) not in PART_NAMES:
            raise problem(row.path, row.line, f"Unknown split {quoted(name)}. Write train, dev or test.")
    if len(set(map(wording, named))) > 1:
        return _with_given_split(path, corpus, grouped, [PART_NAMES[wording(name)] for name in named])
    with in_file(path):
        return _with_own_split(corpus, grouped)


def _may_hold_questions(path: Path) -> bool:
    """Many a table is called train.csv. One that can't be read is kept, so that load() says why."""
    with suppress(UserError, OSError), guessed_encodings():
        return bool(_TELLING_COLUMN.search(_start_of(path)))
    return True


def _parts_among_many_files(folder: Path) -> Path | None:
    """So many files are a lake, unless two or more are named for parts and plainly hold SQL."""
    with suppress(UserError, OSError), guessed_encodings():
        paths = list(_part_files(folder))
        if len(paths) > 1 and all(_QUERY.search(_start_of(path)) for path in paths):
            return paths[0]
    return None


def _start_of(path: Path) -> str:
    return next(InputFile(path).texts(), "")[:_START_CHARACTERS]


def _part_files(folder: Path) -> dict[Path, Part]:
    return {path: part for stem, part in _PART_FILES.items() if (path := find_records(folder, stem))}


def _grouped(questions: Sequence[Question]) -> list[Question]:
    """The questions with their groups: the user's own, or else their databases, or shared text and SQL."""
    if questions[0].group:
        return list(questions)
    groups = [question.database or "" for question in questions]
    sizes = Counter(splits.blocks(questions, groups))
    if len(sizes) < _FEWEST_DATABASES or max(sizes.values()) > _LARGEST_DATABASE * len(questions):
        groups = splits.blocks(questions)
    return [replace(question, group=group) for question, group in zip(questions, groups, strict=True)]


def _with_own_split(corpus: PatternCorpus, questions: Sequence[Question]) -> PatternCorpus:
    units = splits.units(questions)
    parts = splits.cut(units, {"test": _HELD_OUT_SHARE, "dev": _HELD_OUT_SHARE})
    small = len(units) < _FEWEST_QUESTIONS_FOR_ONE_SPLIT or len(set(units)) < _FEWEST_GROUPS_FOR_ONE_SPLIT
    return replace(
        corpus, questions=_in_parts(questions, parts), split=splits.DISJOINT, cross_validated=small
    )


def _with_given_split(
    path: Path, corpus: PatternCorpus, questions: Sequence[Question], parts: list[Part]
) -> PatternCorpus:
    for needed in ("train", "test"):
        if needed not in parts:
            raise problem(path, None, f"No question's split is {needed}. Add some, or remove the column.")
    if "dev" not in parts:
        train = [position for position, part in enumerate(parts) if part == "train"]
        with in_file(path):
            cut = splits.cut(splits.units([questions[each] for each in train]), {"dev": _HELD_OUT_SHARE})
        for position, part in zip(train, cut, strict=True):
            parts[position] = part
    return replace(corpus, questions=_in_parts(questions, parts), split="given")


def _in_parts(questions: Sequence[Question], parts: Sequence[Part]) -> tuple[Question, ...]:
    return tuple(replace(question, part=part) for question, part in zip(questions, parts, strict=True))
