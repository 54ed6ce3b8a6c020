"""A file system as a source of tables."""

from __future__ import annotations

from twinbench.core.problems import in_file
from twinbench.datasets.sources.contract import Entry, Listing
from twinbench.datasets.sources.file_system import FileSystem
from twinbench.datasets.sources.selection import Selection
from twinbench.datasets.sources.walk import Walk


class FileTree(FileSystem):
    """A kind of tree defines the methods of `FileSystem`. `Walk` then finds its tables."""

    def listing(self, selection: Selection) -> Listing:
        """The wanted entries, in folders of any depth."""
        with in_file(self.location):
            return Walk(self, selection).run()

    def reference(self, name: str) -> str:
        """The path or URL of `name`. If the root is itself that table, this is the root's own."""
        title = self.title
        if not self.only_file and (name == title or name.startswith(f"{title}#")):
            root = self.contents("")
            if {name, title}.isdisjoint([*root.files, *root.folders]):
                return self.location + name.removeprefix(title)
        return self.location_of(name)

    def find(self, name: str) -> tuple[Entry, str]:
        """Within a single file, or a root that is itself several tables, a name leaves out the root's own."""
        if self.only_file:
            return super().find("")[0], name
        in_root = f"{self.title}#{name}"
        return super().find(in_root if name and self.listing(Selection(only=[in_root])).entries else name)
