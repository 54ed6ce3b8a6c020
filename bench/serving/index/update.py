"""Making an index of a source, and bringing it up to date."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.progress import notice
from twinbench.core.registry import MethodReference
from twinbench.core.urls import is_url
from twinbench.core.wording import counted
from twinbench.datasets.readers.encodings import report_guesses
from twinbench.datasets.sources.audience import EVERYONE, OWNER, Audience
from twinbench.datasets.sources.contract import Listing, Problem, Source
from twinbench.datasets.sources.references import local_path, open_source, shown
from twinbench.datasets.sources.selection import Selection
from twinbench.serving.index.building import SnapshotWriter
from twinbench.serving.index.catalogue import Catalogue, published_record
from twinbench.serving.index.choosing import MethodChoice
from twinbench.serving.index.folders import OwnFolders
from twinbench.serving.index.freshness import holds_same_tables
from twinbench.serving.index.joins import JOINS_FOLDER
from twinbench.serving.index.opening import open_for_update
from twinbench.serving.index.pool import WorkerPool
from twinbench.serving.index.privacy import audience_of_folders_above, restrict
from twinbench.serving.index.scanning import ReadSettings, Scan, TableReader, scan
from twinbench.serving.index.snapshot import Snapshot, SnapshotRecord


@dataclass(frozen=True)
class IndexProblem:
    """Something that an update left out.

    Attributes:
        path: Its path, or its URL without any password.
        reason: The cause, and the cure where there is one.
        kind: `unreadable` if it should hold tables, and otherwise `passed_over`.
    """

    path: str
    reason: str
    kind: str


@dataclass
class IndexReport:
    """What an update did.

    Attributes:
        tables: How many the index now holds.
        embedded: How many distinct tables the method had to read.
        files_removed: Files or database tables that were indexed, and are gone, excluded or unreadable.
        unreadable: For each table file that was left out, a line with its path and the cause.
        passed_over: The same for whatever else the source holds, such as prose and files of other kinds.
        guessed_encodings: By path, for the files that this update read.
        method: The index's method.
        problems: The lines of `unreadable` and `passed_over`, each with `path`, `reason` and `kind`.
    """

    tables: int = 0
    embedded: int = 0
    files_removed: int = 0
    unreadable: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    guessed_encodings: dict[str, str] = field(default_factory=dict)
    method: str = ""
    problems: list[IndexProblem] = field(default_factory=list)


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
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    prune: bool = False,
) -> IndexReport:
    """Index a source's tables, or bring its index up to date. Only what is new or changed is read.

    Searches see the old index until the new one is whole, and an interrupted update keeps its work. If a
    subfolder can't be listed, its tables are kept, the rest is updated, and then `UserError` is raised.

    Args:
        folder: The source: a folder at any depth, a zip archive, a SQLite or DuckDB file, or the URL of a
            database or an object store.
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
        include: Glob patterns, one of which a path must match. Later updates keep them, until others or
            an empty list are given.
        exclude: Glob patterns of paths to leave out, which are kept likewise.
        prune: Let this update drop more than half of the index's tables.

    Returns:
        The counts, and whatever was left out.
    """
    if is_url(index):
        raise UserError(f"{shown(index)}: An index is kept on this machine. Name a folder for --index.")
    index, model = Path(index).expanduser(), Path(model).expanduser() if model else None
    path = local_path(folder)
    source = open_source(path.absolute() if path else folder, leave_out=[index, *filter(None, [model])])
    with (
        open_for_update(index) as catalogue,
        WorkerPool(jobs or (None if device == "cpu" else 1), scheduler) as pool,
    ):
        before = Snapshot(index, catalogue.connection) if published_record(catalogue.connection) else None
        earlier = before.record if before else None
        choice = MethodChoice(index, OwnFolders(index, catalogue.connection), method, device)
        record = SnapshotRecord(
            source=path.resolve().as_uri() if path else source.location,
            recipe=choice.recipe(earlier.recipe if earlier else None, model, options or {}),
            encoding=encoding or (earlier.encoding if earlier else None),
            include=_patterns(include, earlier.include if earlier else ()),
            exclude=_patterns(exclude, earlier.exclude if earlier else ()),
        )
        prepared = record.recipe.load(index, method, device)
        update = _Update(index, source, record, catalogue, before)
        update.require_same_source()
        writer = SnapshotWriter(index, catalogue, before, choice, pool)
        report = update.read_source(pool, prune, writer.reader_for_scan(record, prepared))
        report.embedded = writer.publish(record, prepared)
        report.tables = catalogue.table_count()
        catalogue.wipe_gaps()
        if (index / JOINS_FOLDER).is_dir():
            from twinbench.serving.index.joins.store import forget_dropped_tables

            forget_dropped_tables(Snapshot(index, catalogue.connection))
    update.require_whole_listing()
    return report


def _patterns(given: str | Sequence[str] | None, kept: tuple[str, ...]) -> tuple[str, ...]:
    if given is None:
        return kept
    return tuple(filter(None, [given] if isinstance(given, str) else given))


@dataclass
class _Update:
    """The source's side of an update, with the checks that keep an index from losing tables by accident."""

    index: Path
    source: Source
    record: SnapshotRecord
    catalogue: Catalogue
    before: Snapshot | None
    unlisted: list[Problem] = field(default_factory=list)

    @property
    def settings(self) -> ReadSettings:
        return ReadSettings(self.record.encoding, self.record.recipe.max_rows)

    def require_same_source(self) -> None:
        if self.before is None or self.before.record.source == self.record.source:
            return
        earlier = self.before.record
        place = local_path(earlier.source) or earlier.source
        settings = ReadSettings(self.record.encoding, earlier.recipe.max_rows)
        if not holds_same_tables(self.source, settings, self.before):
            raise UserError(
                f"{self.index} is the index of another folder or source, {place}, and would lose its tables. "
                "Name a new --index."
            )
        notice(f"{self.index} now follows {self.source.location}, which has the tables of {place}.")

    def read_source(self, pool: WorkerPool, prune: bool, reader: TableReader | None) -> IndexReport:
        """Bring the catalogue's tables up to date. Searches don't see that yet."""
        listing = self.source.listing(Selection(self.record.include, self.record.exclude))
        audience = self._audience()
        self.catalogue.drop_damaged()
        found = scan(
            listing,
            self.settings,
            self.catalogue,
            pool,
            lambda readers: restrict(self.index, readers.shared_with(audience)),
            reader,
        )
        report = _report(found, self.record.recipe.method)
        report_guesses(report.guessed_encodings)
        self._forget_missing(listing, found)
        if not len(self.catalogue.lake_keys()):
            first = next(iter([*map(str, self.unlisted), *report.unreadable, *report.passed_over]), None)
            cure = "Check its path, --include and --exclude."
            raise UserError(
                f"{self.source.location} holds no readable table. "
                + (f"The first problem: {first}" if first else cure)
            )
        dropped, held = self.catalogue.dropped_paths(), self.catalogue.table_count()
        if 2 * len(dropped) > held and not prune:
            raise UserError(
                f"This update would drop {len(dropped):,} of the {counted(held, 'table')} in {self.index}, "
                f"such as {dropped[0]}, so the index stays as it was. Check that all of "
                f"{self.source.location} is there, or give --prune."
            )
        report.files_removed = self.catalogue.removed_count()
        return report

    def require_whole_listing(self) -> None:
        if self.unlisted:
            first, others = self.unlisted[0], len(self.unlisted) - 1
            more = f" So it is with {others:,} more." if others else ""
            raise UserError(
                f"{str(first).rstrip('.')}.{more} The index keeps what it had from there, and the rest is up "
                "to date. Make it readable, or leave it out with --exclude."
            )

    def _audience(self) -> Audience:
        """Who may reach the source. A server doesn't say, so its index starts closed until it is opened."""
        if path := local_path(self.record.source):
            return audience_of_folders_above(path, self.index)
        return EVERYONE if self.before else OWNER

    def _forget_missing(self, listing: Listing, found: Scan) -> None:
        """Forget the entries that are gone, but not those in a place that couldn't be listed."""
        unlisted, missing = set(listing.unlisted.values()), []
        for path in self.catalogue.entries().keys() - found.readable:
            if problem := listing.hiding(path):
                unlisted.add(problem)
            else:
                missing.append(path)
        self.catalogue.forget_entries(missing)
        self.unlisted = sorted(unlisted)


def _report(found: Scan, method: str) -> IndexReport:
    unreadable, passed_over = sorted(found.unreadable), sorted(found.passed_over)
    problems = [IndexProblem(*each, "unreadable") for each in unreadable]
    problems += [IndexProblem(*each, "passed_over") for each in passed_over]
    return IndexReport(
        unreadable=list(map(str, unreadable)),
        passed_over=list(map(str, passed_over)),
        guessed_encodings=dict(sorted(found.guesses.items())),
        method=method,
        problems=problems,
    )
