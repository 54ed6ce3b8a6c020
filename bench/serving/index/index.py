"""Queries against an index."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from twinbench.core.options import require_count
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.datasets.readers.files import COLLECTION, one_table
from twinbench.serving.answers import ExplainedHit, Groups, Hit, SearchResult, SearchResults, TableLike
from twinbench.serving.index.catalogue import index_errors
from twinbench.serving.index.opening import current_record, current_snapshot, open_catalogue
from twinbench.serving.index.recipe import path_of
from twinbench.serving.relations.explanation import explain as explanation_of
from twinbench.tasks.search.lake import batches
from twinbench.tasks.search.ranking import checked_search

if TYPE_CHECKING:
    from twinbench.serving.index.snapshot import Snapshot
    from twinbench.serving.stored_model import Model


class TableIndex:
    """An index that `update_index` made. Open it once and search it often.

    It follows updates, and each answer comes from one snapshot. Nothing is written, so its folder may be
    read-only. Threads may share it, and take turns.

    Args:
        index: The index's folder.
        method: For an index that was made with a method of yours: that class again, or "FILE.py:Class".
        device: cpu, cuda, cuda:N, mps or auto.

    Attributes:
        retriever: The one that answers, as on the boards. It gives positions, not names.
    """

    _snapshot: Snapshot

    def __init__(self, index: str | Path, method: MethodReference | None = None, device: str = "cpu") -> None:
        self._folder, self._method, self._device = Path(index).expanduser(), method, device
        self._record: str | None = None
        self._model: Model[Any] | None = None
        self._turn = threading.Lock()
        with index_errors(self._folder):
            self._connection = open_catalogue(self._folder)
            with self._connection as connection:
                connection.execute("BEGIN")
                self._follow_updates()

    @overload
    def search(
        self,
        query: list[Any] | tuple[Any, ...],
        k: int = ...,
        *,
        explain: bool = ...,
        encoding: str | None = ...,
    ) -> SearchResults: ...
    @overload
    def search(
        self, query: TableLike, k: int = ..., *, explain: bool = ..., encoding: str | None = ...
    ) -> SearchResult: ...
    def search(
        self, query: Any, k: int = 10, *, explain: bool = False, encoding: str | None = None
    ) -> SearchResult | SearchResults:
        """Find the tables most like one, or like each of several.

        Args:
            query: A path, with `#2` or `#Sheet` for one of several tables in a file; a `Table`; a DataFrame;
                or a list of those. A path's own table is left out of its hits. Copies of it are not.
            k: The most hits a query.
            explain: Give each hit its relation to the query, the matching columns and the shared rows.
            encoding: Of text files. Otherwise it is guessed where they don't say.

        Returns:
            A list of `Hit`, the best first; for a list of queries, a list of those. Both have `to_frame()`.
        """
        require_count(k)
        several = isinstance(query, list | tuple | Iterator)
        results = SearchResults()
        for queries in batches(list(query) if several else [query]):
            # Files are read outside the transaction, which keeps an update from finishing.
            max_rows = self._snapshot.record.recipe.max_rows
            tables = [one_table(each, encoding=encoding, max_rows=max_rows) for each in queries]
            with self._turn, index_errors(self._folder), self._connection as connection:
                connection.execute("BEGIN")
                self._follow_updates()
                for each, hits in zip(queries, self._hits(queries, tables, k, explain), strict=True):
                    label = os.fspath(each) if isinstance(each, str | os.PathLike) else len(results)
                    results.append(SearchResult(hits, label))
        return results if several else results[0]

    def groups(self, *, page: str | Path | None = None, jobs: int | None = None) -> Groups:
        """The duplicates and the unionable groups among its tables: see `twinbench.groups`."""
        from twinbench.serving.index.grouping import groups

        return groups(self._folder, page=page, jobs=jobs)

    def _hits(
        self, queries: Sequence[object], tables: list[Table], k: int, explain: bool
    ) -> Iterator[list[Hit]]:
        snapshot = self._snapshot
        for table in tables:
            self.retriever.require_readable([table])
        # One more, in case the query's own table is among them.
        asked = k + any(isinstance(each, str | os.PathLike) for each in queries)
        answers = checked_search(self.retriever, tables, asked, snapshot.record.size)
        for query, table, (positions, scores) in zip(queries, tables, answers, strict=True):
            is_own = _own_table(query, table, self._source)
            found = sorted(
                (-score, name, position)
                for position, score in zip(positions.tolist(), scores.tolist(), strict=True)
                for name in snapshot.names(position)
                if not is_own(name)
            )[:k]
            yield [
                ExplainedHit(name, -negated, **vars(explanation_of(table, snapshot.table(position))))
                if explain
                else Hit(name, -negated)
                for negated, name, position in found
            ]

    def _follow_updates(self) -> None:
        record = current_record(self._connection)
        if record is not None and record == self._record:
            return
        snapshot = current_snapshot(self._folder, self._connection)
        recipe = snapshot.record.recipe
        if self._model is None or recipe != self._snapshot.record.recipe:
            model = recipe.load(self._folder, self._method, self._device)
        else:
            model = self._model
        self.retriever = snapshot.retriever(model, self._method)
        self._record, self._model, self._snapshot = record, model, snapshot
        self._source = path_of(snapshot.record.source)


def _own_table(query: object, table: Table, source: Path) -> Callable[[str], bool]:
    """Tells whether a name in the index stands for the very table of the very file that `query` names."""
    if not isinstance(query, str | os.PathLike):
        return lambda name: False
    file, part = Path(query).expanduser(), ""
    while not file.exists() and "#" in str(file):
        rest, _, last = str(file).rpartition("#")
        file, part = Path(rest), f"{last}#{part}" if part else last
    spellings = {file.parent.resolve() / file.name, file.resolve()}
    # Where the indexed folder has moved, it is any of the file's parents.
    roots = [source] if source.is_dir() else [root for each in spellings for root in each.parents]
    paths = {
        each.relative_to(root).as_posix() for each in spellings for root in roots if each.is_relative_to(root)
    }
    names = paths | {f"{path}#{each}" for path in paths for each in (part, table.sheet) if each}
    if paths & {COLLECTION, f"{COLLECTION}.gz"}:
        names.add(part)
    # Named without a part, the file has just one table, whatever its id.
    prefixes = () if part else tuple(f"{path}#" for path in paths)
    return lambda name: name in names or name.startswith(prefixes)
