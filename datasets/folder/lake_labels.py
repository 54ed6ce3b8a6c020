"""A lake's ground truth: rows of query, table and an optional label, or a mapping in a pickle or JSON."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set, Sized
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeGuard

from twinbench.core.errors import UserError
from twinbench.core.exchange import FileRow, read_number
from twinbench.core.problems import in_file, parsing, problem, quoted
from twinbench.datasets.download import unpickle_plain
from twinbench.datasets.folder.columns import read_rows, row_groups
from twinbench.datasets.folder.judgments import Judgment
from twinbench.datasets.folder.layout import RECORD_EXTENSIONS
from twinbench.datasets.readers.cells import NUMBER
from twinbench.datasets.readers.input_file import InputFile

PICKLES = (".pickle", ".pkl")
_MAX_PICKLE_BYTES, _MAX_JUDGMENTS = 2**29, 20_000_000
_ALIASES = {
    "query_table": [
        "query",
        "query table",
        "query_id",
        "query_table_name",
        "query_name",
        "table1",
        "table_1",
    ],
    "data_lake_table": [
        *("data lake table", "lake table", "candidate table"),
        *("datalake_table", "lake_table", "candidate_table", "candidate_table_name", "candidate"),
        *("target_table", "table", "table_id", "table2", "table_2"),
    ],
}
_LABELS = (
    "grade",
    "relevance",
    "manual_unionable",
    "unionable",
    "is_unionable",
    "label",
    "relevant",
    "rel",
    "score",
)
_LABEL_NAME = re.compile(r"similar|relevan|related|rating|score|grade|label|judg|verdict|unionab|joinab")
_RELATED = ("relevant", "similar", "related", "unionable", "joinable")
_NEGATIVE = {"false", "no", "n", "irrelevant", "dissimilar", "unrelated"}
_NEGATIVE |= {prefix + word for prefix in ("not ", "not_", "non", "non-", "non_") for word in _RELATED}
_WORDS = dict.fromkeys(("true", "yes", "y", *_RELATED), 1.0) | dict.fromkeys(_NEGATIVE, 0.0)


def find_ground_truth(folder: Path, unnamed: Sequence[tuple[str, ...]]) -> Path | None:
    """The file whose name says so, text before a pickle. Failing that, one with the `unnamed` endings."""
    with in_file(folder):
        files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    named = [path for path in files if "groundtruth" in re.sub(r"[ _-]", "", path.name.lower())]
    for paths, endings in (
        (named, RECORD_EXTENSIONS),
        (named, PICKLES),
        *((files, each) for each in unnamed),
    ):
        found = [path for path in paths if path.name.lower().endswith(endings)]
        found = [path for path in found if path.name.lower().startswith("groundtruth.")] or found
        if len(found) > 1:
            raise problem(folder, None, f"Holds both {found[0].name} and {found[1].name}. Keep one of them.")
        if found:
            return found[0]
    return None


def read_ground_truth(
    path: Path, encoding: str | None, label_column: str | None, dropped: Counter[str]
) -> list[Judgment]:
    """At least one judgment. Without a label column, every pair that is listed is relevant."""
    with in_file(path):
        if path.suffix.lower() in PICKLES:
            return _mapped(_unpickled(path))
        if InputFile(path).extension == ".json" and (truth := _json_mapping(path, encoding)):
            return _mapped(truth)
    rows = read_rows(path, list(_ALIASES), encoding=encoding, aliases=_ALIASES)
    groups = dict(zip((row.line for row in rows), row_groups(path, rows), strict=True))
    return [
        Judgment(row.line, row.values["query_table"], row.values["data_lake_table"], grade, groups[row.line])
        for row, grade in row_grades(path, rows, label_column, dropped, known=_ALIASES)
    ]


def row_grades(
    path: Path, rows: Sequence[FileRow], label_column: str | None, dropped: Counter[str], known: Iterable[str]
) -> list[tuple[FileRow, float]]:
    """Each row that has a label, with its grade. The `known` columns hold something else."""
    column = _label_column(path, rows, label_column, known)
    labelled = [row for row in rows if not column or row.values[column]]
    dropped["blank judgments"] += len(rows) - len(labelled)
    return [(row, _grade(path, row, column) if column else 1.0) for row in labelled]


def _label_column(path: Path, rows: Sequence[FileRow], given: str | None, others: Iterable[str]) -> str:
    columns = rows[0].values
    if given is not None:
        if given and given.lower() not in columns:
            raise problem(path, None, f"No column {quoted(given)}. Correct label_column in dataset.toml.")
        return given.lower()
    if known := [name for name in _LABELS if name in columns]:
        return known[0]
    # Were labels passed over, irrelevant pairs would count as relevant.
    for name in sorted(columns.keys() - {*others, "group"}):
        if _may_hold_labels(name, [row.values[name] for row in rows]):
            cure = f'Put label_column = "{name}" in dataset.toml, or label_column = "" if it holds none.'
            raise problem(path, None, f"The column {quoted(name)} may hold labels. {cure}")
    return ""


def _may_hold_labels(name: str, cells: Iterable[str]) -> bool:
    """Whether a column may hold labels. Small grades are a sign, and other numbers are if its name is too."""
    if not name or re.search(r"index|col|serial", name):
        return False
    values = {cell.lower().removesuffix(".0") for cell in cells} - {""}
    if values <= {*map(str, range(-2, 5)), *_WORDS} and values & {"-2", "-1", "0", *_NEGATIVE}:
        return True
    return len(values) > 1 and bool(_LABEL_NAME.search(name)) and all(map(NUMBER.fullmatch, values))


def _grade(path: Path, row: FileRow, column: str) -> float:
    word = _WORDS.get(row.values[column].lower())
    # TREC marks junk with negative grades, which count as irrelevant.
    return max(read_number(path, row, column), 0.0) if word is None else word


def _unpickled(path: Path) -> object:
    if path.stat().st_size > _MAX_PICKLE_BYTES:
        raise UserError(f"Larger than {_MAX_PICKLE_BYTES // 2**20} MiB. Is it the ground truth?")
    with parsing("pickle"):
        return unpickle_plain(path.read_bytes(), "It")


def _json_mapping(path: Path, encoding: str | None) -> object:
    """None where the file holds rows or columns instead, or a fault that their reader will name."""
    with suppress(ValueError, RecursionError):
        truth = json.loads(InputFile(path, encoding).text())
        keys_of_tables = {"data", "query_table", *_ALIASES["query_table"]}
        if _is_mapping(truth) and keys_of_tables.isdisjoint(map(str.lower, truth)):
            return truth
    return None


def _is_mapping(truth: object) -> TypeGuard[dict[str, Any]]:
    """Whether it maps each query's name to its tables' names, or to their grades."""

    def are_tables(tables: object) -> bool:
        grades = tables.values() if isinstance(tables, dict) else ()
        graded = all(isinstance(grade, int | float) and math.isfinite(grade) for grade in grades)
        return graded and isinstance(tables, list | tuple | Set | dict) and {*map(type, tables)} <= {str}

    if not isinstance(truth, dict):
        return False
    if sum(len(each) for each in truth.values() if isinstance(each, Sized)) > _MAX_JUDGMENTS:
        raise UserError(f"More than {_MAX_JUDGMENTS:,} judgments. Keep fewer queries.")
    return all(isinstance(query, str) and are_tables(tables) for query, tables in truth.items())


def _mapped(truth: object) -> list[Judgment]:
    if not _is_mapping(truth):
        cure = "It must map each query's name to a list of tables' names, or to their grades."
        raise UserError(f"Not a ground truth. {cure}")
    return [
        Judgment(None, query, table, max(float(tables[table]), 0.0) if isinstance(tables, dict) else 1.0)
        for query, tables in truth.items()
        for table in tables
    ]
