"""A lake: query/, datalake/ and a ground truth, as the field lays them out, or a folder of tables alone."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from twinbench.core.contracts import DatasetCard
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.problems import problem, quoted
from twinbench.core.progress import notice, progress_bar
from twinbench.core.table import Table
from twinbench.datasets import readers
from twinbench.datasets.folder.lake_labels import (
    PICKLES,
    find_ground_truth,
    judged_queries,
    read_ground_truth,
)
from twinbench.datasets.folder.layout import find_one
from twinbench.datasets.folder.settings import Settings
from twinbench.datasets.listing import list_folder
from twinbench.datasets.readers.files import SAMPLE_ROWS, named_tables
from twinbench.datasets.search import cut
from twinbench.datasets.search.cache import cached_lake
from twinbench.tasks.search.types import SearchCorpus

_LAKES, _QUERIES = ("datalake", "data_lake", "data-lake", "lake"), ("query", "queries")
_UNREADABLE = "files that can't be read"


class LakeSettings(Settings, frozen=True):
    """dataset.toml of a lake."""

    missing_tables: Literal["refuse", "ignore"] = "refuse"  # that the ground truth names
    label_column: str | None = None  # of the ground truth, where it has an unusual name; "" for none


TASK = "search"
SETTINGS = LakeSettings


def find(folder: Path) -> Path | None:
    """The ground truth, or else the folder itself if it holds any table file."""
    lake, queries = _subfolder(folder, _LAKES), _subfolder(folder, _QUERIES)
    # Where the folders are the field's, a file beside them needs no particular name.
    unnamed = [PICKLES, *([(".csv", ".tsv")] if queries else [])] if lake else []
    truth = find_ground_truth(folder, unnamed)
    if truth is None and queries and lake:
        cure = f"Add groundtruth.csv, or name {lake} itself to have queries cut from its tables."
        raise problem(folder, None, f"Holds queries and a lake, but no ground truth. {cure}")
    return truth or (folder if list_folder(folder).files else None)


def card(found: Path, settings: LakeSettings, card: DatasetCard) -> DatasetCard:
    """Marked as synthetic where there is no ground truth."""
    return cut.cut_card(card) if found.is_dir() else card


def load(path: Path, settings: LakeSettings) -> SearchCorpus:
    """The lake, packed in the cache until a file changes. Files that can't be read are named and left out."""
    root = path if path.is_dir() else path.parent
    if path.is_dir():
        lake, queries = _Shelf(path, settings), _Shelf(None, settings)
    elif folder := _subfolder(root, (*_LAKES, "tables")):
        lake, queries = _Shelf(folder, settings), _Shelf(_subfolder(root, _QUERIES), settings)
    else:
        raise problem(path, None, "No lake beside it. Put the tables in datalake/.")

    def prepare(folder: Path) -> SearchCorpus:
        dropped: Counter[str] = Counter()
        notes: list[str] = []
        if path.is_dir():
            return cut.cut_lake(lake.tables(dropped, notes), folder, dropped, notes)
        judgments = read_ground_truth(path, settings.encoding, settings.label_column, dropped)
        ignore = settings.missing_tables == "ignore"
        judged = judged_queries(
            path, judgments, lake.names, queries.names, dropped, notes, ignore_missing=ignore
        )
        tables, query_tables = lake.tables(dropped, notes), queries.tables(dropped, notes)
        return SearchCorpus.of(tables, judged, query_tables, dropped=dropped, notes=notes, folder=folder)

    files = [*lake.files, *queries.files, *([] if path.is_dir() else [path])]
    inputs = [_signature(file) for file in files], settings.model_dump(), readers.VERSION, cut.VERSION
    corpus = cached_lake(f"folder-{digest(str(root.resolve()))[:12]}", prepare, *inputs, keep_older=False)
    for note in (*corpus.contents.notes, *_passed_over(lake.passed_over | queries.passed_over)):
        notice(note)
    return corpus


def _subfolder(folder: Path, names: Sequence[str]) -> Path | None:
    found = (find_one(folder, [name]) for name in names)
    return next((path for path in found if path and path.is_dir()), None)


def _passed_over(reasons: Mapping[Path, str]) -> Iterator[str]:
    """A line for each reason that a user wouldn't expect."""
    for reason in sorted(set(reasons.values()) - {"hidden", "written by twinbench"}):
        paths = [path for path in reasons if reasons[path] == reason and path.name.lower() != "dataset.toml"]
        if paths:
            more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
            yield f"Passed over {quoted(paths[0].name)}{more}: {reason}."


def _signature(file: Path) -> tuple[object, ...]:
    """It changes with the file, even if a tool then sets its time back."""
    try:
        status = file.stat()
    except OSError:
        return (os.fspath(file),)
    return os.fspath(file.resolve()), file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class _Shelf:
    """A folder's tables. `names` fills as tables() is gone through."""

    def __init__(self, folder: Path | None, settings: LakeSettings) -> None:
        self._folder, self._encoding = folder or Path(), settings.encoding
        self.files, self.passed_over = list_folder(folder) if folder else ([], {})
        self.names: list[str] = []

    def tables(self, dropped: Counter[str], notes: list[str]) -> Iterator[tuple[str, Table]]:
        failures = []
        with progress_bar(f"Reading {self._folder.name}", len(self.files)) as advance:
            for file in self.files:
                try:
                    found = named_tables(file, self._folder, encoding=self._encoding, max_rows=SAMPLE_ROWS)
                except UserError as error:
                    failures.append(str(error))
                else:
                    self.names += found
                    yield from found.items()
                advance()
        if failures and not self.names:
            raise UserError(failures[0])
        dropped[_UNREADABLE] += len(failures)
        notes += [f"Left out: {failure}" for failure in failures[:5]]
        if len(failures) > 5:
            notes.append(f"Left out: {len(failures) - 5:,} more files in {self._folder} that can't be read.")
