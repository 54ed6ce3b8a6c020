"""Questions or keywords beside the tables that answer them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.exchange import FileRow
from twinbench.core.hashing import digest
from twinbench.core.problems import problem, quoted
from twinbench.datasets.folder.columns import read_rows, row_groups
from twinbench.datasets.folder.judgments import Judgment, judged_queries
from twinbench.datasets.folder.lake import LAKES, LakeSettings
from twinbench.datasets.folder.lake_labels import row_grades
from twinbench.datasets.folder.layout import find_one, find_records
from twinbench.datasets.folder.qrels import find as find_qrels
from twinbench.datasets.folder.qrels import trec_judgments
from twinbench.datasets.folder.source_tables import SourceTables, cached_folder
from twinbench.datasets.folder.table_finder import TABLE_HOLDERS
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.records import read_records
from twinbench.datasets.sources.local import LocalFolder, file_stamp
from twinbench.tasks.search.names import Spellings
from twinbench.tasks.search.types import Query, SearchCorpus
from twinbench.tasks.text.types import TextCorpus, stored_text

TASK = "text"
SETTINGS = LakeSettings

_ALIASES = {
    "text": ["question", "keywords", "statement", "query"],
    "table": [
        *("tables", "table_id", "table id", "table_name", "table name", "table_ids", "file"),
        *("relevant_table", "relevant_tables", "gold_table", "gold_tables", "candidate"),
    ],
    "id": ["_id", "qid", "query_id", "question_id"],
}
_PATTERN_COLUMN = re.compile(r"sql|query|pattern(_\w+)?")  # `query`, where another column holds the text
_SEPARATOR = re.compile(r"[,;|\n]")  # between the tables of one question


def find(folder: Path) -> Path | None:
    """The file of questions, if tables lie beside it and it, or qrels.txt, says which of them answer."""
    path = find_records(folder, "questions") or find_records(folder, "queries")
    if path is None or _tables_beside(path) is None:
        return None
    is_named_questions = path.name.lower().startswith("questions")
    with suppress(UserError), guessed_encodings():
        columns = [*read_records(path, ["text"], aliases=_ALIASES), FileRow(0, {})][0].values
        if any(map(_PATTERN_COLUMN.fullmatch, columns)):
            return None
        if not is_named_questions:  # beside other labels or query tables, it is part of their layout
            has_others = (
                find_qrels(folder)
                or find_one(folder, ("query", "queries"))
                or find_records(folder, "pairs", "groundtruth", "matches")
            )
            return path if "table" in columns and not has_others else None
    # One that can't be read is kept beside a folder of tables, so that load() says why.
    return path if is_named_questions else None


def load(path: Path, settings: LakeSettings) -> SearchCorpus:
    """Every table is in the lake, whether or not a question names it."""
    holder, qrels = _tables_beside(path), find_qrels(path.parent)
    assert holder is not None
    lake = SourceTables(LocalFolder(holder), settings.encoding)

    def prepare(folder: Path) -> SearchCorpus:
        dropped: Counter[str] = Counter()
        notes: list[str] = []
        required = ["text", "id" if qrels else "table"]
        rows = read_rows(path, required, encoding=settings.encoding, aliases=_ALIASES)
        for row in rows:  # line breaks and kinds of space make no other question
            row.values["text"] = " ".join(row.values["text"].split())
        # Without judgments by id, the same words are the same query, whatever their rows are numbered.
        key = "id" if qrels else "text"
        texts = _texts(path, rows, key)
        groups = _groups(path, rows, key)
        if qrels:
            judgments = _listed_judgments(qrels, texts, settings.encoding)
        else:
            judgments = _own_judgments(path, rows, lake.names, settings.label_column, dropped)
        ignore = settings.missing_tables == "ignore"
        judged = judged_queries(
            qrels or path, judgments, lake.names, list(texts), dropped, notes, ignore_missing=ignore
        )
        queries = (
            Query(each.table, each.grades, groups.get(each.table) or _default_group(each)) for each in judged
        )
        stored = {name: stored_text(text) for name, text in texts.items()}
        tables = lake.tables(dropped, notes)
        return TextCorpus.of(tables, queries, stored, dropped=dropped, notes=notes, folder=folder)

    labels = [(each.name, file_stamp(each.stat())) for each in (path, qrels) if each]
    place = str(path.parent.resolve())
    return cached_folder(place, prepare, [lake], labels, settings.model_dump(), kind=TextCorpus)


def _tables_beside(path: Path) -> Path | None:
    return find_one(path.parent, (*TABLE_HOLDERS, *LAKES))


def _texts(path: Path, rows: Sequence[FileRow], key: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for row in rows:
        if texts.setdefault(row.values[key], row.values["text"]) != row.values["text"]:
            raise problem(path, row.line, f"Two texts have the id {quoted(row.values[key])}. Rename one.")
    return texts


def _groups(path: Path, rows: Sequence[FileRow], key: str) -> dict[str, str]:
    groups: dict[str, str] = {}
    for row, group in zip(rows, row_groups(path, rows), strict=True):
        if groups.setdefault(row.values[key], group) != group:
            raise problem(path, row.line, f"{quoted(row.values[key])} is in two groups. Give it one.")
    return groups


def _listed_judgments(qrels: Path, texts: dict[str, str], encoding: str | None) -> Iterator[Judgment]:
    for line, query, table, grade in trec_judgments(qrels, encoding):
        if query not in texts:
            raise problem(qrels, line, f"No question has the id {quoted(query)}. Add it, or remove the line.")
        yield Judgment(line, query, table, grade)


def _own_judgments(
    path: Path, rows: Sequence[FileRow], lake: Sequence[str], label_column: str | None, dropped: Counter[str]
) -> Iterator[Judgment]:
    """The judgments in the questions' own rows. They are made lazily, so `lake` may be filled later."""
    names = Spellings(lake)
    for row, grade in row_grades(path, rows, label_column, dropped, known=[*_ALIASES, "answer"]):
        for table in _listed_tables(row.values["table"], names):
            yield Judgment(row.line, row.values["text"], table, grade)


def _listed_tables(cell: str, names: Spellings) -> list[str]:
    """The names that a cell lists. It is one name if it fits a table whose own name holds a separator."""
    if any(map(_SEPARATOR.search, names.fits(cell))):
        return [cell]
    return [name.strip() for name in _SEPARATOR.split(cell) if name.strip()]


def _default_group(query: Query) -> str:
    """Questions about the same tables are no independent trials, so they share a group."""
    return digest(sorted(name for name, grade in query.grades.items() if grade > 0))
