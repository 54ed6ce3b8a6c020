"""Iceberg and Hudi tables, which aren't read. They are recognised so that their files aren't either."""

from __future__ import annotations

from dataclasses import dataclass

from twinbench.core.problems import problem
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.sources.contract import Entry
from twinbench.datasets.sources.file_system import FileSystem, FolderContents, joined
from twinbench.datasets.sources.tree_entries import FolderTable


@dataclass(frozen=True, kw_only=True, slots=True)
class IcebergOrHudiTable(FolderTable):
    """Its files hold rows that it has since removed, and deleting one as a copy would break the table."""

    @classmethod
    def found_in(
        cls, tree: FileSystem, folder: str, contents: FolderContents
    ) -> tuple[list[Entry], FolderContents]:
        """Such a table is known by the subfolder in which its format lists its versions."""
        if ".hoodie" in contents.folders or _has_iceberg_metadata(tree, folder, contents):
            return [cls.of(tree, folder, [])], FolderContents([], [])
        return [], contents

    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """Raise `UserError`, with advice to export the table."""
        reason = "An Iceberg or Hudi table, which can't be read. Export its current version as Parquet."
        raise problem(self.location, None, reason)


def _has_iceberg_metadata(tree: FileSystem, folder: str, contents: FolderContents) -> bool:
    if "metadata" not in contents.folders:
        return False
    names = tree.contents(joined(folder, "metadata")).files
    has_snapshot = any(name.startswith("snap-") and name.endswith(".avro") for name in names)
    return has_snapshot and any(".metadata.json" in name for name in names)
