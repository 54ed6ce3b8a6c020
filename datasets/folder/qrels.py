"""Tables with TREC judgments on keyword queries."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import Field

from twinbench.core.problems import in_file, problem, quoted
from twinbench.core.table import clean
from twinbench.datasets.folder.layout import find_one
from twinbench.datasets.folder.pairs import check_usable
from twinbench.datasets.folder.table_finder import TableFinder, TableSettings
from twinbench.datasets.limits import MAX_CELLS, check_limit
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.tables.pairing import Judgments, corpus_of, pairs_from_judgments
from twinbench.tasks.tables.types import TableCorpus

ALL_PAIRS = 100_000  # the most that are made without sampling
PAIRS_PER_JUDGMENT = 2  # in a sample
_GRADE = re.compile(r"([-+]?\d{1,9})(\.0+)?")


class QrelsSettings(TableSettings, frozen=True):
    """dataset.toml beside qrels.txt."""

    lowest_relevant_grade: int | None = Field(default=None, ge=1)


TASK = "tables"
SETTINGS = QrelsSettings


def find(folder: Path) -> Path | None:
    """The file of judgments, if the folder has one."""
    return find_one(folder, ["qrels.txt", "qrels.txt.gz"])


def load(path: Path, settings: QrelsSettings) -> TableCorpus:
    """The pairs that the judgments imply, with their tables."""
    finder = TableFinder(path, settings)
    judgments = _read_judgments(path, finder, settings.encoding)
    lowest_relevant = _lowest_relevant(path, judgments, settings.lowest_relevant_grade)
    distinct, dropped = _merge_copies(judgments, finder.originals(), lowest_relevant)
    implied = sum(
        (len(graded) - 1) * sum(grade >= lowest_relevant for grade in graded.values())
        for graded in distinct.values()
    )
    per_judgment = PAIRS_PER_JUDGMENT if implied > ALL_PAIRS else None
    pairs, unpaired = pairs_from_judgments(distinct, lowest_relevant, per_judgment)
    check_usable(path, pairs, "Judge more keyword queries, each with a relevant table and another.")
    return corpus_of(finder.tables, pairs, dropped | unpaired)


def trec_judgments(path: Path, encoding: str | None) -> Iterator[tuple[int, str, str, int]]:
    """The line's number, keyword query, table and grade."""
    with in_file(path):
        text = InputFile(path, encoding).text()
        check_limit(text.count("\n"), MAX_CELLS, "lines")
    for number, line in enumerate(map(clean, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        # A table's name may hold spaces.
        fields = line.split(maxsplit=2)
        fields[2:] = fields[2].rsplit(maxsplit=1) if len(fields) == 3 else []
        grade = _GRADE.fullmatch(fields[3]) if len(fields) == 4 else None
        if grade is None:
            cure = "Write QUERY 0 TABLE GRADE, with a whole number as the grade."
            raise problem(path, number, f"{quoted(line)} isn't a TREC judgment. {cure}")
        # TREC marks junk with negative grades, which count as irrelevant.
        yield number, fields[0], fields[2], max(int(grade[1]), 0)


def _read_judgments(path: Path, finder: TableFinder, encoding: str | None) -> Judgments:
    judgments: dict[str, dict[str, int]] = defaultdict(dict)
    first_lines: dict[tuple[str, str], int] = {}
    for line, query, name, grade in trec_judgments(path, encoding):
        table = finder.find(name, line)
        first_line = first_lines.setdefault((query, table), line)
        if judgments[query].setdefault(table, grade) != grade:
            cause = f"Contradictory grades for {quoted(name)}: line {first_line} gives it another."
            raise problem(path, line, f"{cause} Remove one.")
    if not judgments:
        raise problem(path, None, "No judgments in it. Write lines of QUERY 0 TABLE GRADE.")
    return judgments


def _lowest_relevant(path: Path, judgments: Judgments, given: int | None) -> int:
    highest = max(max(graded.values()) for graded in judgments.values())
    if given is None and highest > 1:
        cure = (
            "Say which count as relevant: put lowest_relevant_grade = N in dataset.toml (2 for TableArXiv)."
        )
        raise problem(path, None, f"The grades go up to {highest}. {cure}")
    lowest = given or 1
    if highest < lowest:
        cause = f"One class only: no table reaches the grade {lowest}."
        raise problem(path, None, f"{cause} Add relevant tables, or lower lowest_relevant_grade.")
    return lowest


def _merge_copies(
    judgments: Judgments, originals: Mapping[str, str], lowest_relevant: int
) -> tuple[Judgments, dict[str, int]]:
    """Tables with the same content become one, or else copies could get both labels unnoticed."""
    distinct: dict[str, dict[str, int]] = defaultdict(dict)
    repeated = disputed = 0
    for query, graded in judgments.items():
        copies = defaultdict(list)
        for table, grade in graded.items():
            copies[originals[table]].append(grade)
        for table, grades in copies.items():
            if min(grades) < lowest_relevant <= max(grades):
                disputed += len(grades)
            else:
                distinct[query][table] = max(grades)
                repeated += len(grades) - 1
    return distinct, {
        "judgments on a copy of a table": repeated,
        "judgments on copies that disagree": disputed,
    }
