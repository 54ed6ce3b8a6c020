"""A Delta Lake table, as its current version."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, parsing, problem, quoted
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.sources.contract import Entry, needs_extra
from twinbench.datasets.sources.file_system import FileSystem, FolderContents, is_hidden, joined
from twinbench.datasets.sources.tree_entries import FolderTable

_LOG = "_delta_log"
# With one thread, the rows of a version come in the same order each time.
_ONE_THREAD = {"datafusion.execution.target_partitions": "1"}


@dataclass(frozen=True, kw_only=True, slots=True)
class DeltaTable(FolderTable):
    """Its log says which files count, and changes whenever the table does."""

    @classmethod
    def found_in(
        cls, tree: FileSystem, folder: str, contents: FolderContents
    ) -> tuple[list[Entry], FolderContents]:
        """A folder with a log is the table alone: its other files may be ones that were removed."""
        if _LOG not in contents.folders:
            return [], contents
        log = joined(folder, _LOG)
        files = sorted(joined(log, name) for name in tree.contents(log).files if not is_hidden(name))
        return [cls.of(tree, folder, files)], FolderContents([], [])

    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """The current version, with its deletion vectors and renamed columns applied."""
        if part:
            raise problem(self.location, None, f"Has no table {quoted(part)}. Leave out the #.")
        with in_file(self.location):
            with needs_extra("delta", "A Delta table"):
                import deltalake
            import pyarrow as pa

            from twinbench.datasets.readers.arrow import table_from_batches

            with self._local_folder(deltalake) as folder, parsing("Delta"):
                rows = deltalake.DeltaTable(folder).scan(session_config=_ONE_THREAD)
                batches = pa.RecordBatchReader.from_stream(rows)
                return table_from_batches(batches, batches.schema.names, cap)

    @contextmanager
    def _local_folder(self, deltalake: Any) -> Iterator[Path]:
        """The table's folder, or a local copy of its log and current files, which needs no credentials."""
        if local := self.tree.local_path(self.path):
            yield local.absolute()
            return
        with tempfile.TemporaryDirectory(prefix="twinbench-") as scratch:
            folder = Path(scratch).resolve()
            for path in self._files_under(_LOG):
                self._fetch_into(folder, path)
            with parsing("Delta"):
                table = deltalake.DeltaTable(folder)
                paths = list(map(unquote, table.get_add_actions().column("path").to_pylist()))
                features = table.protocol().reader_features or ()
            if "deletionVectors" in features:
                paths += [path for path in self._files_under("") if "deletion_vector_" in path]
            for path in paths:
                self._fetch_into(folder, path)
            yield folder

    def _files_under(self, subfolder: str) -> Iterator[str]:
        contents = self.tree.contents(joined(self.path, subfolder).rstrip("/"))
        yield from (joined(subfolder, name) for name in contents.files if not is_hidden(name))
        for name in contents.folders:
            yield from self._files_under(joined(subfolder, name))

    def _fetch_into(self, folder: Path, path: str) -> None:
        target = (folder / path).resolve()
        if "://" in path or not target.is_relative_to(folder):
            raise UserError(f"Its log names a file outside it, {quoted(path)}. Name the original table.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with self.tree.fetch(joined(self.path, path)) as fetched:
            shutil.copyfile(fetched, target)
