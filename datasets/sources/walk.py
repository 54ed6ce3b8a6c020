"""Going through a tree's folders, and deciding which of their files are the user's tables."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.datasets.readers.files import EXTENSIONS
from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.contract import (
    Entry,
    Listing,
    Problem,
    container_extensions,
    kinds_of,
    open_container,
)
from twinbench.datasets.sources.file_system import FileSystem, FolderContents, is_hidden, joined
from twinbench.datasets.sources.selection import Selection
from twinbench.datasets.sources.tree_entries import FetchedContainer, FolderTable, TableFile

HIDDEN, OUR_OWN, UNKNOWN_KIND = "hidden", "written by twinbench", "not a known kind of table file"

# Settings that would pass for a table, or for a broken one, since they hold lists or comments.
_SETTINGS_FILE = re.compile(
    r"(^|/)(package|datapackage|composer|[jt]sconfig[^/]*|appsettings[^/]*|settings|config|[^/]+[._-]config"
    r"|[^/]+[.-]lock|[^/]+\.schema)\.json$",
    re.IGNORECASE,
)
_RESULT_FILES = {"result.json", "predictions.parquet"}
# The files that show that twinbench wrote a folder: an index, a model, or a result.
_OWN_FILES = ({"catalogue.sqlite"}, {"model.json", "state.json"}, _RESULT_FILES)


class Walk:
    """One listing of a tree."""

    def __init__(self, tree: FileSystem, selection: Selection) -> None:
        self._tree, self._selection = tree, selection
        self._listing = Listing()
        self._seen_ahead: dict[str, FolderContents] = {}

    def run(self) -> Listing:
        """The selected tables at any depth, with what was passed over or couldn't be listed."""
        tree = self._tree
        if tree.only_file:
            self._add_file(tree.only_file, EVERYONE)
            return self._listing
        pending = self._add_folder("", EVERYONE)
        while pending:
            folder, audience = pending.pop()
            try:
                pending += self._add_folder(folder, audience)
            except FileNotFoundError:
                continue  # deleted since its parent was listed
            except OSError as error:
                reason = f"can't be listed ({error.strerror or error})"
                self._listing.unlisted[folder] = Problem(tree.location_of(folder), reason)
        return self._listing

    def _add_folder(self, folder: str, audience: Audience) -> list[tuple[str, Audience]]:
        """Add a folder's own entries, and return the subfolders that remain to be listed."""
        contents = self._seen_ahead.pop(folder, None) or self._tree.contents(folder)
        if folder and self._is_our_own(folder, contents):
            self._pass_over(folder, OUR_OWN)
            return []
        if folder:
            audience = audience.shared_with(self._tree.folder_audience(folder))
        for kind in kinds_of(FolderTable):
            tables, contents = kind.found_in(self._tree, folder, contents)
            for table in tables:
                if self._selection.wants(table.name):
                    self._listing.add(replace(table, audience=table.audience.shared_with(audience)))
        for name in contents.links:
            self._pass_over(joined(folder, name), HIDDEN if is_hidden(name) else "a link to a folder")
        for name in contents.files:
            if is_hidden(name):
                self._pass_over(joined(folder, name), HIDDEN)
            else:
                self._add_file(joined(folder, name), audience)
        subfolders = []
        for name in contents.folders:
            path = joined(folder, name)
            if is_hidden(name):
                self._pass_over(path, HIDDEN)
            elif not self._selection.excludes(path):
                subfolders.append((path, audience))
        return subfolders

    def _is_our_own(self, folder: str, contents: FolderContents) -> bool:
        """A folder of results is known by the results one level down."""
        files = set(contents.files)
        if any(names <= files for names in _OWN_FILES):
            return True
        if "model.json" in files and any(name.startswith("state-") for name in contents.folders):
            return True
        for name in contents.folders:
            path = joined(folder, name)
            try:
                self._seen_ahead[path] = self._tree.contents(path)
            except OSError:
                continue  # reported when its own turn comes
            if _RESULT_FILES.issubset(self._seen_ahead[path].files):
                return True
        return False

    def _add_file(self, path: str, audience: Audience) -> None:
        is_table_file = path.lower().endswith(EXTENSIONS)
        if not is_table_file and not path.lower().endswith(container_extensions()):
            self._pass_over(path, UNKNOWN_KIND)
            return
        if path.endswith(".json") and _SETTINGS_FILE.search(path) and not self._is_asked_for(path):
            self._pass_over(path, "settings, which are read only if --include names them")
            return
        local = None if is_table_file else self._tree.local_path(path)
        may_be_wanted = self._selection.wants if is_table_file else self._selection.may_want_inside
        if self._selection.excludes(path) or not (local or may_be_wanted(path)):
            return
        location = self._tree.location_of(path)
        try:
            size, stamp, readers = self._tree.status(path)
            audience = audience.shared_with(readers)
            if local:
                self._add_container(local, path, audience)
                return
        except (UserError, OSError) as error:
            self._listing.unreadable[path] = Problem.of(location, error)
            return
        kind: Callable[..., Entry] = TableFile
        if not is_table_file:  # `only` names entries, and all of this file's tables are in one entry
            kind = partial(FetchedContainer, selection=replace(self._selection.inside(path), only=None))
        self._listing.add(
            kind(
                name=path,
                location=location,
                size=size,
                audience=audience,
                tree=self._tree,
                path=path,
                listed_stamp=stamp,
            )
        )

    def _add_container(self, file: Path, path: str, audience: Audience) -> None:
        source = open_container(file, path)
        if source is None:
            self._pass_over(path, UNKNOWN_KIND)
            return
        inner, outer = source.listing(self._selection.inside(path)), self._listing
        for name, entry in inner.entries.items():
            outer.add(replace(entry, name=f"{path}#{name}", audience=audience))
        outer.passed_over |= {f"{path}#{name}": each for name, each in inner.passed_over.items()}
        outer.unreadable |= {f"{path}#{name}": each for name, each in inner.unreadable.items()}

    def _is_asked_for(self, path: str) -> bool:
        return bool(self._tree.only_file) or self._selection.asks_for(path)

    def _pass_over(self, path: str, reason: str) -> None:
        if self._selection.wants(path):
            self._listing.passed_over[path] = Problem(self._tree.location_of(path), reason)
