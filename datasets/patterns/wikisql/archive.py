"""WikiSQL's archive, read as questions with templates or as tables."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from twinbench.core.hashing import digest
from twinbench.core.table import Table
from twinbench.datasets.download import archive_members
from twinbench.datasets.patterns.wikisql.templates import (
    CONSTITUENTS,
    declared_type,
    reason_to_drop,
    template,
    type_of_cells,
)
from twinbench.tasks.patterns.splits import DISJOINT
from twinbench.tasks.patterns.types import PARTS, Part, PatternCorpus, Question

UNTYPED = "column type unknown in the published copy"


def read_official_splits(archive: Path, test_lines_left_out: Collection[int]) -> PatternCorpus:
    """With each column's declared type. Lines count from 1."""
    files = _files(archive, PARTS)
    questions = []
    untyped = 0
    for part in PARTS:
        schemas = {each["id"]: (each["header"], each["types"]) for each in _records(files[f"{part}.tables"])}
        for line, asked in enumerate(_records(files[part]), start=1):
            if part == "test" and line in test_lines_left_out:
                untyped += 1
                continue
            (header, types), column = schemas[asked["table_id"]], asked["sql"]["sel"]
            pattern = template(asked["sql"], declared_type(header[column], types[column]))
            questions.append(Question(f"{part}-{line}", asked["question"], pattern, asked["table_id"], part))
    return _filtered(questions, {UNTYPED: untyped})


def read_typed_by_cells(archive: Path) -> PatternCorpus:
    """The official training set, split by table in the official proportions: 70, 10 and 20%."""
    files = _files(archive, ["train"])
    tables = {record["id"]: _table(record) for record in _records(files["train.tables"])}

    @cache
    def column_type(table: str, column: int) -> str:
        return type_of_cells(row[column] for row in tables[table].body)

    questions = []
    for line, asked in enumerate(_records(files["train"]), start=1):
        table = asked["table_id"]
        pattern = template(asked["sql"], column_type(table, asked["sql"]["sel"]))
        tenth = int(digest(table), 16) % 10
        part: Part = "train" if tenth < 7 else "dev" if tenth == 7 else "test"
        questions.append(Question(f"train-{line}", asked["question"], pattern, table, part))
    return replace(_filtered(questions, {}), split=DISJOINT)


def read_training_tables(archive: Path) -> list[Table]:
    """Those of the official training set."""
    return [_table(record) for record in _records(_files(archive, ["train"])["train.tables"])]


def _filtered(questions: Iterable[Question], dropped_before: dict[str, int]) -> PatternCorpus:
    kept = []
    dropped = Counter(dropped_before)
    for question in questions:
        if reason := reason_to_drop(question.text):
            dropped[reason] += 1
        else:
            kept.append(question)
    return PatternCorpus(CONSTITUENTS, tuple(kept), dict(+dropped))


def _files(archive: Path, parts: Iterable[str]) -> dict[str, bytes]:
    stems = {f"data/{stem}.jsonl": stem for part in parts for stem in (part, f"{part}.tables")}
    return {stems[name]: content for name, content in archive_members(archive, stems.__contains__)}


def _records(content: bytes) -> Iterator[dict[str, Any]]:
    return map(json.loads, content.splitlines())


def _table(record: dict[str, Any]) -> Table:
    """Without the titles that upstream has for some tables, so that every copy gives the same ones."""
    return Table.of([record["header"], *(map(str, row) for row in record["rows"])])
