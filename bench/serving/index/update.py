"""Making an index of a folder, and bringing it up to date."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.files import is_draft
from twinbench.core.progress import notice, progress_bar
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.datasets.listing import list_folder
from twinbench.datasets.readers.encodings import report_guesses
from twinbench.datasets.readers.files import EXTENSIONS
from twinbench.serving.index.catalogue import CATALOGUE_FILE, Catalogue, connect, index_errors
from twinbench.serving.index.choosing import Chooser
from twinbench.serving.index.folders import OwnFolders, checksums
from twinbench.serving.index.opening import current_record, current_snapshot
from twinbench.serving.index.pool import WorkerPool, in_commits, packed_batches
from twinbench.serving.index.recipe import Recipe, is_built_in, learns_from_lake, path_of, still_reads
from twinbench.serving.index.scanning import Source, holds_same_tables, scan
from twinbench.serving.index.snapshot import Snapshot, SnapshotRecord
from twinbench.serving.index.version_1 import Version1
from twinbench.tasks.search.contract import Previous, Retriever, checked_readings
from twinbench.tasks.search.lake import sample, unpacked

# A call to a worker gets this many tables, or this much of them as they are stored.
BATCH_TABLES, BATCH_BYTES = 256, 2**20
# So many stored tables are read again to see that the method hasn't changed: by an update, and by a search.
_UPDATE_PROBES, _SEARCH_PROBES = 16, 6
_LOCK = ".lock"


@dataclass
class IndexReport:
    """What an update did.

    Attributes:
        tables: How many the index now holds.
        embedded: How many distinct tables the method had to read.
        files_removed: Files that were indexed, and are gone or no longer readable.
        unreadable: For each table file that was left out, a line with its path and the cause.
        passed_over: The same for whatever else the folder holds, such as files of other kinds.
        guessed_encodings: By path, for the files that this update read.
        method: The index's method.
    """

    tables: int = 0
    embedded: int = 0
    files_removed: int = 0
    unreadable: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    guessed_encodings: dict[str, str] = field(default_factory=dict)
    method: str = ""


def update_index(
    folder: str | Path,
    index: str | Path,
    model: str | Path | None = None,
    *,
    method: MethodReference | None = None,
    options: Mapping[str, object] | None = None,
    encoding: str | None = None,
    device: str = "cpu",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> IndexReport:
    """Index a folder's tables, or bring its index up to date. Only what is new or changed is read.

    Searches see the old index until the new one is whole, and an interrupted update keeps its work.

    Args:
        folder: Holds table files, at any depth.
        index: The index's own folder, which is made if need be.
        model: The folder of a trained model. The index keeps a copy.
        method: A table or search method, which is fitted on the folder's own tables if need be. Without
            it and `model`, an index keeps its own, and a new one uses `sketch`. A class or file of yours
            must be named every time, also beside `model`.
        options: Of that method, as for `--set`.
        encoding: Of the text files, for this and later updates. Otherwise it is guessed where they don't say.
        device: cpu, cuda, cuda:N, mps or auto.
        jobs: The number of processes. By default the cores, once the work turns out to be worth it.
        scheduler: The address of a Dask scheduler, whose workers are used instead.

    Returns:
        The counts, and whatever was left out.
    """
    folder, index = Path(folder).expanduser(), Path(index).expanduser()
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the folder that holds the table files.")
    _require_room(index)
    with (
        _locked(index),
        index_errors(index),
        closing(connect(index)) as connection,
        WorkerPool(jobs or (None if device == "cpu" else 1), scheduler) as pool,
    ):
        catalogue, folders = Catalogue(connection), OwnFolders(index, connection)
        before = current_snapshot(index, connection) if current_record(connection) else None
        update = _Update(index, catalogue, folders, before, Chooser(index, folders, method, device), pool)
        return update.run(folder, Path(model).expanduser() if model else None, options or {}, encoding)


def _require_room(index: Path) -> None:
    if index.is_file():
        raise UserError(f"{index} is a file. Name a new folder for --index.")
    index.mkdir(parents=True, exist_ok=True)
    present = {each.name for each in index.iterdir() if not is_draft(each)} - {_LOCK}
    if present and CATALOGUE_FILE not in present:
        raise UserError(f"{index} holds other files, and no index. Name a new folder for --index.")


def _locked(index: Path) -> FileLock:
    lock = FileLock(index / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        notice(f"Waiting for another update of {index} to finish.")
    else:
        lock.release()
    return lock


@dataclass
class _Update:
    index: Path
    catalogue: Catalogue
    folders: OwnFolders
    before: Snapshot | None
    chooser: Chooser
    pool: WorkerPool
    report: IndexReport = field(default_factory=IndexReport)

    def run(
        self, folder: Path, model: Path | None, options: Mapping[str, object], encoding: str | None
    ) -> IndexReport:
        before = self.before.record if self.before else None
        if before and isinstance(self.before, Version1):
            self.before.list_files(self.catalogue)
            self.folders.note(before.vectors)
            if before.recipe.model:
                self.chooser.adopt(before.recipe.model)
        encoding = encoding or (before.encoding if before else None)
        uri = folder.resolve().as_uri()
        if self.before and before and before.source != uri:
            if not holds_same_tables(Source(folder, encoding, before.recipe.max_rows), self.before):
                raise UserError(
                    f"{self.index} is the index of another folder, {path_of(before.source)}, and would lose "
                    "its tables. Name a new --index."
                )
            notice(f"{self.index} now follows {folder}, which has the tables of {path_of(before.source)}.")
        recipe = self.chooser.recipe(before.recipe if before else None, model, options)
        prepared = recipe.load(self.index, self.chooser.method, self.chooser.device)
        retriever = recipe.retriever(prepared)
        maker = recipe.maker(prepared, retriever, self.chooser.method)

        self.catalogue.drop_damaged()
        self._read_files(
            Source(folder.absolute(), encoding, recipe.max_rows), [self.index, *filter(None, [model])]
        )
        keys = self.catalogue.lake_keys()
        lake = unpacked(self.catalogue.packed(keys))
        retriever.require_readable(sample(lake, 200))

        # A built-in method is stored even if it learns nothing: its state may spare searches a download.
        stored = not recipe.trained and (learns_from_lake(retriever) or is_built_in(type(prepared.method)))
        for anew in (False, True):
            if stored:
                recipe = self.chooser.fitted(recipe, prepared, maker, lake, anew)
                retriever = recipe.retriever(
                    recipe.load(self.index, self.chooser.method, self.chooser.device)
                )
            reader = recipe.reader(self.index, maker)
            if (
                not anew
                and isinstance(self.before, Version1)
                and _same_model(recipe, self.before.record.recipe)
            ):
                self.before.carry_over(self.catalogue, retriever, reader)
            if self._reads_as_before(retriever, reader):
                break
            self.folders.withdraw(reader)
            self.catalogue.forget_readings(reader)
        self._read_tables(retriever, reader, keys)
        self.pool.close()  # writing the index needs their memory

        record = SnapshotRecord(
            source=uri,
            recipe=recipe,
            vectors="",
            size=len(keys),
            encoding=encoding,
            reader=reader,
            maker=maker,
        )
        record = self._with_vectors(record, retriever, keys)
        if record != before or not self.catalogue.has_published(keys, reader):
            probes = np.array(sample(keys.tolist(), _SEARCH_PROBES))
            self.catalogue.publish(record.model_dump_json(), keys, reader, probes)
        self.folders.note(record.vectors, reader)
        self.catalogue.drop_expired(reader)
        self.folders.keep_only([recipe.model, record.vectors])
        self.report.tables, self.report.method = self.catalogue.table_count(), recipe.method
        return self.report

    def _read_files(self, source: Source, leave_out: list[Path]) -> None:
        listing = list_folder(source.folder, leave_out)
        readable, found = scan(source, listing.files, self.catalogue, self.pool)
        self.report.unreadable = [found.unreadable[path] for path in sorted(found.unreadable)]
        self.report.passed_over = [f"{path}: {reason}" for path, reason in listing.passed_over.items()]
        self.report.guessed_encodings = dict(sorted(found.guesses.items()))
        report_guesses(self.report.guessed_encodings)
        if not readable:
            first = next(iter(self.report.unreadable + self.report.passed_over), None)
            raise UserError(
                f"{source.folder} holds no readable table ({' '.join(EXTENSIONS)})."
                + (f" The first problem: {first}" if first else "")
            )
        gone = self.catalogue.stamps().keys() - readable
        self.catalogue.forget_files(gone)
        self.report.files_removed = len(gone)

    def _reads_as_before(self, retriever: Retriever, reader: str) -> bool:
        keys = np.array(sample(self.catalogue.read_keys(reader).tolist(), _UPDATE_PROBES), np.int64)
        tables = list(unpacked(self.catalogue.packed(keys)))
        return still_reads(retriever, tables, self.catalogue.readings(reader, keys))

    def _read_tables(self, retriever: Retriever, reader: str, keys: Ints) -> None:
        # In the lake's own order, so that the batches, and any rounding in them, are the same on any workers.
        due = keys[~np.isin(keys, self.catalogue.read_keys(reader))]

        def calls() -> Iterator[tuple[tuple[list[int], list[bytes]], float]]:
            start = 0
            for batch in packed_batches(self.catalogue.packed(due), BATCH_TABLES, BATCH_BYTES):
                yield (due[start : start + len(batch)].tolist(), batch), len(batch)
                start += len(batch)

        with progress_bar("indexing tables", len(due)) as advance:
            for finished in in_commits(self.pool.results(_read, retriever, calls(), len(due))):
                done = [key for (batch, _), _ in finished for key in batch]
                self.catalogue.add_readings(
                    reader, done, [each for _, readings in finished for each in readings]
                )
                advance(len(done))
        self.report.embedded = len(due)

    def _with_vectors(self, record: SnapshotRecord, retriever: Retriever, keys: Ints) -> SnapshotRecord:
        """The record with the retriever's files: the current ones if they will do, and otherwise new ones."""
        before, previous = self.before, None
        if before and self.folders.serving(record.reader) == before.folder and before.is_intact():
            old = before.keys()
            if np.array_equal(old, keys):
                return record.model_copy(update=before.record.model_dump(include={"vectors", "checksums"}))
            positions = np.full(max(old.max(), keys.max()) + 1, -1)
            positions[old] = np.arange(len(old))
            previous = Previous(before.folder, positions[keys])
        folder = self.folders.new("vectors")
        try:
            with progress_bar("writing the index", None), self.catalogue.connection as connection:
                connection.execute("BEGIN")  # one lock for all the look-ups
                retriever.write_index(self.catalogue.readings(record.reader, keys), folder, previous)
        except BaseException:
            self.folders.delete(folder)
            raise
        return record.model_copy(update={"vectors": folder.name, "checksums": checksums(folder)})


def _same_model(new: Recipe, old: Recipe) -> bool:
    ignored = {"origin"} if old.trained else {"origin", "model"}
    return new.model_dump(exclude=ignored) == old.model_dump(exclude=ignored)


def _read(retriever: Retriever, call: tuple[list[int], Sequence[bytes]]) -> list[bytes]:
    return checked_readings(retriever, [Table.unpack(each) for each in call[1]])
