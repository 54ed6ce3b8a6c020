"""A lake: query/, datalake/ and a ground truth, as the field lays them out, or a folder of tables alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from twinbench.core.contracts import DatasetCard
from twinbench.core.problems import problem
from twinbench.datasets.folder.judgments import judged_queries
from twinbench.datasets.folder.lake_labels import PICKLES, find_ground_truth, read_ground_truth
from twinbench.datasets.folder.layout import find_one
from twinbench.datasets.folder.settings import FolderSettings
from twinbench.datasets.folder.source_tables import SourceTables, cached_folder
from twinbench.datasets.search import cut
from twinbench.datasets.sources.contract import Source
from twinbench.datasets.sources.local import LocalFolder, file_stamp
from twinbench.datasets.sources.selection import Selection
from twinbench.tasks.search.types import SearchCorpus

LAKES, _QUERIES = ("datalake", "data_lake", "data-lake", "lake"), ("query", "queries")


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
    """The folder's card, which is marked as synthetic if the folder has no ground truth."""
    return cut.cut_card(card) if found.is_dir() else card


def load(path: Path, settings: LakeSettings) -> SearchCorpus:
    """The lake, packed in the cache until a file changes. Files that can't be read are named and left out."""
    if path.is_dir():
        return load_unlabelled(LocalFolder(path), str(path.resolve()), settings)
    lake_folder = _subfolder(path.parent, (*LAKES, "tables"))
    query_folder = _subfolder(path.parent, _QUERIES)
    if lake_folder is None:
        raise problem(path, None, "No lake beside it. Put the tables in datalake/.")
    lake = SourceTables(LocalFolder(lake_folder), settings.encoding)
    queries = SourceTables(LocalFolder(query_folder) if query_folder else None, settings.encoding)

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
    lake = SourceTables(source, settings.encoding)

    def prepare(folder: Path) -> SearchCorpus:
        dropped: Counter[str] = Counter()
        notes: list[str] = []
        return cut.cut_lake(lake.tables(dropped, notes), folder, dropped, notes)

    return cached_folder(place, prepare, [lake], settings.model_dump())


def _subfolder(folder: Path, names: Sequence[str]) -> Path | None:
    found = (find_one(folder, [name]) for name in names)
    return next((path for path in found if path and path.is_dir()), None)
