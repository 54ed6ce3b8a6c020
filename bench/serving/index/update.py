"""Making an index of a folder, and bringing it up to date."""

from __future__ import annotations

import shutil
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_folder
from twinbench.core.hashing import digest
from twinbench.core.progress import progress_bar
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.datasets.readers.files import EXTENSIONS, named_tables, table_files
from twinbench.serving.index.catalogue import CATALOGUE_FILE, Catalogue, Snapshot, index_errors
from twinbench.serving.index.index import UNTRAINED, embedder_for, model_in
from twinbench.serving.index.nearest import write_vectors
from twinbench.serving.stored_model import MODEL_FILE, read_model_record
from twinbench.tasks.tables.contract import TableEmbedder

# What is held before it is embedded and stored, whichever comes first.
BATCH_TABLES, BATCH_CELLS = 256, 500_000
_LOCK = ".lock"


@dataclass
class IndexReport:
    tables: int = 0
    embedded: int = 0
    files_removed: int = 0
    unreadable: list[str] = field(default_factory=list)


def update_index(
    folder: str | Path,
    index: str | Path,
    model: str | Path | None = None,
    *,
    method: MethodReference | None = None,
    device: str = "cpu",
) -> IndexReport:
    """Embed what is new or changed. Without `model`, an index keeps its own, and a new one uses `minilm`."""
    folder, index = Path(folder), Path(index)
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the folder that holds the table files.")
    if (
        index.exists()
        and not (index / CATALOGUE_FILE).exists()
        and any(f.name != _LOCK for f in index.iterdir())
    ):
        raise UserError(f"{index} holds other files, and no index. Name a new folder for --index.")
    index.mkdir(parents=True, exist_ok=True)
    with FileLock(index / _LOCK), index_errors(index), closing((catalogue := Catalogue(index)).connection):
        before, source = catalogue.snapshot(), folder.resolve().as_uri()
        files = table_files(folder)
        if before and before.source != source:
            _require_moved(catalogue.stamps(before.model), folder, files, index)
        name = _copy_model(Path(model), index) if model else before.model if before else UNTRAINED
        embedder = embedder_for(model_in(index, name, method, device))
        report = _Update(catalogue, name, embedder).read(folder, files)
        keys = catalogue.found_keys(name)
        if not len(keys):
            first = f" The first problem: {report.unreadable[0]}" if report.unreadable else ""
            raise UserError(f"{folder} holds no readable table ({' '.join(EXTENSIONS)}).{first}")
        after = Snapshot(source=source, model=name, vectors=f"vectors-{uuid.uuid4().hex[:12]}")
        previous = index / before.vectors if before and before.model == name else None
        with progress_bar("writing the index", None), atomic_folder(index / after.vectors) as draft:
            write_vectors(draft, np.unique(keys), catalogue.vector_chunks(name), embedder.metric, previous)
        catalogue.publish(after)
        for pattern in ("vectors-????????????", "model-????????????", ".partial-*"):
            for stale in index.glob(pattern):
                if stale.name not in (after.model, after.vectors):
                    shutil.rmtree(stale, ignore_errors=True)
    report.tables = len(keys)
    return report


def _require_moved(indexed: dict[str, str], folder: Path, files: list[Path], index: Path) -> None:
    """Another folder is taken for the same one, moved, only if it has most of its files."""
    if len(indexed.keys() & {file.relative_to(folder).as_posix() for file in files}) <= len(indexed) / 2:
        raise UserError(
            f"{index} is the index of another folder, and would lose its tables. Name a new --index."
        )


def _copy_model(model: Path, index: Path) -> str:
    """The index keeps its own copy, so that it outlives the model's folder."""
    record = read_model_record(model)
    name = f"model-{digest(record.model_dump())[:12]}"
    if not (index / name).exists():
        with atomic_folder(index / name) as draft:
            for file in (MODEL_FILE, *record.files):
                shutil.copyfile(model / Path(file).name, draft / Path(file).name)
    return name


@dataclass
class _Update:
    catalogue: Catalogue
    model: str
    embedder: TableEmbedder
    report: IndexReport = field(default_factory=IndexReport)
    new_tables: dict[str, Table] = field(default_factory=dict)  # by digest
    new_files: list[tuple[str, str, dict[str, str]]] = field(default_factory=list)
    cells: int = 0

    def read(self, folder: Path, files: list[Path]) -> IndexReport:
        unseen = self.catalogue.stamps(self.model)
        with progress_bar("indexing", len(files)) as advance:
            for file in files:
                path = file.relative_to(folder).as_posix()
                try:
                    status = file.stat()
                    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                    tables = None if unseen.get(path) == stamp else named_tables(file, folder)
                except (UserError, OSError) as error:
                    self.report.unreadable.append(str(error))
                else:
                    unseen.pop(path, None)
                    if tables is not None:
                        digests = {name: self._add(table) for name, table in tables.items()}
                        self.new_files.append((path, stamp, digests))
                advance()
        for path in unseen:
            self.catalogue.forget_file(self.model, path)
        self.report.files_removed = len(unseen)
        self._store()
        return self.report

    def _add(self, table: Table) -> str:
        content = table.digest
        if content not in self.new_tables and self.catalogue.key(self.model, content) is None:
            self.new_tables[content] = table
            self.cells += len(table.rows) * len(table.header)
            if len(self.new_tables) >= BATCH_TABLES or self.cells >= BATCH_CELLS:
                self._store()
        return content

    def _store(self) -> None:
        tables = list(self.new_tables.values())
        vectors = np.asarray(self.embedder.embed(tables) if tables else [])
        with self.catalogue.connection:
            for (content, table), vector in zip(self.new_tables.items(), vectors, strict=True):
                self.catalogue.add_content(self.model, content, table, vector)
            for path, stamp, digests in self.new_files:
                self.catalogue.set_file(self.model, path, stamp, digests)
        self.report.embedded += len(self.new_tables)
        self.new_tables.clear()
        self.new_files.clear()
        self.cells = 0
