"""A lake: query/, datalake/ and a ground truth, as the field lays them out, or a folder of tables alone."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from twinbench.core.contracts import DatasetCard
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.problems import problem, quoted
from twinbench.core.progress import notice, progress_bar
from twinbench.core.table import Table
from twinbench.core.wording import first_few
from twinbench.datasets import readers
from twinbench.datasets.folder.lake_labels import (
    PICKLES,
    find_ground_truth,
    judged_queries,
    read_ground_truth,
)
from twinbench.datasets.folder.layout import find_one
from twinbench.datasets.folder.settings import FolderSettings
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.files import SAMPLE_ROWS, NoTableError
from twinbench.datasets.search import cut
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.sources.contract import NO_TABLE, Listing, OutOfReach, Problem, Source
from twinbench.datasets.sources.local import LocalFolder, file_stamp
from twinbench.datasets.sources.selection import Selection
from twinbench.datasets.sources.tree import HIDDEN, OUR_OWN
from twinbench.tasks.search.types import SearchCorpus

LAKES, _QUERIES = ("datalake", "data_lake", "data-lake", "lake"), ("query", "queries")
_UNREADABLE = "files that can't be read"


class LakeSettings(FolderSettings, frozen=True):
    """dataset.toml of a lake."""

    missing_tables: Literal["refuse", "ignore"] = "refuse"  # that the ground truth names
    label_column: str | None = None  # of the ground truth, where it has an unusual name; "" for none


TASK = "search"
SETTINGS = LakeSettings


def find(folder: Path) -> Path | None:
    """The ground truth, or else the folder itself if it holds any table file."""
    lake, queries = _subfolder(folder, LAKES), _subfolder(folder, _QUERIES)
    # Where the folders are the field's, a file beside them needs no particular name.
    unnamed = [PICKLES, *([(".csv", ".tsv")] if queries else [])] if lake else []
    truth = find_ground_truth(folder, unnamed)
    if truth is None and queries and lake:
        cure = f"Add groundtruth.csv, or name {lake} itself to have queries cut from its tables."
        raise problem(folder, None, f"Holds queries and a lake, but no ground truth. {cure}")
    return truth or (folder if LocalFolder(folder).listing(Selection()).entries else None)


def card(found: Path, settings: LakeSettings, card: DatasetCard) -> DatasetCard:
    """Marked as synthetic where there is no ground truth."""
    return cut.cut_card(card) if found.is_dir() else card


def load(path: Path, settings: LakeSettings) -> SearchCorpus:
    """The lake, packed in the cache until a file changes. Files that can't be read are named and left out."""
    if path.is_dir():
        return load_unlabelled(LocalFolder(path), str(path.resolve()), settings)
    lake_folder = _subfolder(path.parent, (*LAKES, "tables"))
    query_folder = _subfolder(path.parent, _QUERIES)
    if lake_folder is None:
        raise problem(path, None, "No lake beside it. Put the tables in datalake/.")
    lake = SourceTables(LocalFolder(lake_folder), settings)
    queries = SourceTables(LocalFolder(query_folder) if query_folder else None, settings)

    def prepare(folder: Path) -> SearchCorpus:
        dropped: Counter[str] = Counter()
        notes: list[str] = []
        judgments = read_ground_truth(path, settings.encoding, settings.label_column, dropped)
        ignore = settings.missing_tables == "ignore"
        judged = judged_queries(
            path, judgments, lake.names, queries.names, dropped, notes, ignore_missing=ignore
        )
        tables, query_tables = lake.tables(dropped, notes), queries.tables(dropped, notes)
        return SearchCorpus.of(tables, judged, query_tables, dropped=dropped, notes=notes, folder=folder)

    labels = path.name, file_stamp(path.stat())
    return cached_folder(str(path.parent.resolve()), prepare, [lake, queries], labels, settings.model_dump())


def load_unlabelled(source: Source, place: str, settings: LakeSettings) -> SearchCorpus:
    """A lake with queries cut from a source's own tables. `place` is the source's full path or URL."""
    lake = SourceTables(source, settings)

    def prepare(folder: Path) -> SearchCorpus:
        dropped: Counter[str] = Counter()
        notes: list[str] = []
        return cut.cut_lake(lake.tables(dropped, notes), folder, dropped, notes)

    return cached_folder(place, prepare, [lake], settings.model_dump())


def cached_folder(
    place: str,
    prepare: Callable[[Path], SearchCorpus],
    sources: Sequence[SourceTables],
    *inputs: object,
    kind: type[SearchCorpus] = SearchCorpus,
) -> SearchCorpus:
    """What `prepare` returns, kept until a table or `inputs` change. It names what was left out."""
    stamps, versions = [each.stamps() for each in sources], (readers.VERSION, cut.VERSION)
    corpus = cached_lake(
        f"folder-{digest(place)[:12]}", prepare, stamps, inputs, versions, keep_older=False, kind=kind
    )
    passed_over = [found for each in sources for found in each.passed_over()]
    for note in (*corpus.contents.notes, *_summarised(passed_over)):
        notice(note)
    return corpus


def _subfolder(folder: Path, names: Sequence[str]) -> Path | None:
    found = (find_one(folder, [name]) for name in names)
    return next((path for path in found if path and path.is_dir()), None)


def _summarised(passed_over: Sequence[Problem]) -> Iterator[str]:
    """A line for each reason that a user wouldn't expect."""
    for reason in sorted({each.reason for each in passed_over} - {HIDDEN, OUR_OWN}):
        names = [Path(each.path).name for each in sorted(passed_over) if each.reason == reason]
        if names := [name for name in names if name.lower() != "dataset.toml"]:
            yield f"Passed over {first_few(list(map(quoted, names)), 1)}: {reason}."


class SourceTables:
    """A source's tables. `names` grows as tables() is gone through."""

    def __init__(self, source: Source | None, settings: LakeSettings) -> None:
        self._title, self._encoding = source.title if source else "", settings.encoding
        self._listing = source.listing(Selection()) if source else Listing()
        self.names: list[str] = []

    def stamps(self) -> list[tuple[str, str]]:
        """Where the source can't tell what has changed, they are new each time."""
        entries = sorted(self._listing.entries.items())
        return [(name, entry.stamp() or uuid.uuid4().hex) for name, entry in entries]

    def passed_over(self) -> list[Problem]:
        """What the source holds besides tables."""
        return [*self._listing.passed_over.values(), *self._listing.unlisted.values()]

    def tables(self, dropped: Counter[str], notes: list[str]) -> Iterator[tuple[str, Table]]:
        """Each with its name. Files that can't be read are counted in `dropped`, and named in `notes`."""
        failures, without_table = list(self._listing.unreadable.values()), []
        with progress_bar(f"Reading {self._title}", len(self._listing.entries)) as advance:
            for _, entry in sorted(self._listing.entries.items()):
                try:
                    found = entry.tables(Cap(SAMPLE_ROWS), self._encoding, failures)
                except NoTableError:
                    without_table.append(Problem(entry.location, NO_TABLE))
                except OutOfReach:
                    raise
                except (UserError, OSError) as error:
                    failures.append(Problem.of(entry.location, error))
                else:
                    self.names += found
                    yield from found.items()
                advance()
        if (failures or without_table) and not self.names:
            raise UserError(str([*failures, *without_table][0]))
        dropped[_UNREADABLE] += len(failures)
        notes += [f"Left out: {failure}" for failure in failures[:5]]
        if len(failures) > 5:
            notes.append(f"Left out: {len(failures) - 5:,} more files in {self._title} that can't be read.")
        notes += _summarised(without_table)
