"""Queries against an index."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from twinbench.core.errors import UserError
from twinbench.core.options import require_count
from twinbench.core.registry import MethodReference
from twinbench.core.sequences import batches
from twinbench.core.table import Table
from twinbench.datasets.sources.references import one_table, shown
from twinbench.serving.answers import Groups, Hit, SearchResult, SearchResults, TableLike
from twinbench.serving.index.catalogue import index_errors, is_old
from twinbench.serving.index.opening import ReadOnlyCatalogue
from twinbench.serving.index.own_table import own_table_test
from twinbench.serving.index.snapshot import Snapshot
from twinbench.tasks.search.ranking import checked_search

if TYPE_CHECKING:
    from twinbench.serving.index.joins.searching import JoinResult
    from twinbench.serving.index.text_search import TextSearch
    from twinbench.serving.stored_model import Model


class TableIndex:
    """An index that `update_index` made. Open it once and search it often.

    It follows updates, and a folder that replaces its own. Each answer comes from one snapshot. Its folder
    may be read-only. Threads may share it, and take turns. An index of an earlier release is migrated first.

    Args:
        index: The index's folder.
        method: For an index that was made with a method of yours: that class again, or "FILE.py:Class".
        device: cpu, cuda, cuda:N, mps or auto.

    Attributes:
        retriever: The retriever that answers, as on the boards. It gives positions, not names.
    """

    _snapshot: Snapshot
    _text_search: TextSearch | None  # of that snapshot, once a text has been asked

    def __init__(self, index: str | Path, method: MethodReference | None = None, device: str = "cpu") -> None:
        self._folder, self._method, self._device = Path(index).expanduser(), method, device
        self._catalogue: ReadOnlyCatalogue | None = None
        self._model: Model[Any] | None = None  # None until a snapshot of the catalogue is open
        self._turn = threading.Lock()
        with self._current_snapshot():
            pass

    @overload
    def search(
        self,
        query: list[Any] | tuple[Any, ...],
        k: int = ...,
        *,
        explain: bool = ...,
        matcher: MethodReference | None = ...,
        encoding: str | None = ...,
    ) -> SearchResults: ...
    @overload
    def search(
        self,
        query: TableLike,
        k: int = ...,
        *,
        explain: bool = ...,
        matcher: MethodReference | None = ...,
        encoding: str | None = ...,
    ) -> SearchResult: ...
    def search(
        self,
        query: Any,
        k: int = 10,
        *,
        explain: bool = False,
        matcher: MethodReference | None = None,
        encoding: str | None = None,
    ) -> SearchResult | SearchResults:
        """Find the tables most like one, or like each of several.

        Args:
            query: A path or a URL, with `#2`, `#Sheet` or `#table` for one of several tables; a `Table`; a
                table of pandas, Polars or Arrow; or a list of those. A path's own table is left out of its
                hits. Copies of it are not.
            k: The most hits a query.
            explain: Give each hit its relation to the query, the matching columns and the shared rows.
            matcher: For `explain`, the column matcher: a name, "FILE.py:Class", or the class. By default it
                is `align`.
            encoding: Of text files. Otherwise it is guessed where they don't say.

        Returns:
            A list of `Hit`, the best first; for a list of queries, a list of those. Both have `to_frame()`.
        """
        require_count(k)
        if matcher is not None and not explain:
            raise UserError("A matcher only explains the hits, and doesn't rank them. Add --explain.")
        several = isinstance(query, list | tuple | Iterator)
        results = SearchResults()
        for queries in batches(list(query) if several else [query]):
            # Files are read outside the transaction, which keeps an update from finishing.
            max_rows = self._snapshot.record.recipe.max_rows
            tables = [
                one_table(each, encoding=encoding, max_rows=max_rows, every_row=explain) for each in queries
            ]
            with self._current_snapshot():
                for each, table, hits in zip(queries, tables, self._hits(queries, tables, k), strict=True):
                    if explain:
                        hits = self._explained(each, table, hits, matcher, encoding)
                    label = shown(each) if isinstance(each, str | os.PathLike) else len(results)
                    results.append(SearchResult(hits, label))
        return results if several else results[0]

    def search_joins(
        self, query: TableLike, column: str | int, k: int = 10, *, encoding: str | None = None
    ) -> JoinResult:
        """The columns that contain one of the query's: see `twinbench.search_joins`."""
        from twinbench.serving.index.joins.searching import search_joins

        return search_joins(query, column, self._folder, k, encoding=encoding)

    @overload
    def search_text(self, text: str, k: int = ...) -> SearchResult: ...  # type: ignore[overload-overlap]
    @overload
    def search_text(self, text: Iterable[str], k: int = ...) -> SearchResults: ...
    def search_text(self, text: str | Iterable[str], k: int = 10) -> SearchResult | SearchResults:
        """Find the tables that answer keywords or a question, by their content and by their names.

        Args:
            text: The keywords or the question, or several such texts.
            k: The most hits a text.

        Returns:
            A list of `TextHit`, the best first; for several texts, a list of those. Both have `to_frame()`.
        """
        from twinbench.serving.index.text_search import TextSearch, checked_texts

        require_count(k)
        results = SearchResults()
        for texts in batches(checked_texts(text)):
            with self._current_snapshot():
                self._text_search = self._text_search or TextSearch(self._snapshot, self.retriever)
                results += map(SearchResult, self._text_search.hits(texts, k), texts)
        return results[0] if isinstance(text, str) else results

    def groups(
        self,
        *,
        page: str | Path | None = None,
        jobs: int | None = None,
        matcher: MethodReference | None = None,
    ) -> Groups:
        """The duplicates, the subsets and the unionable groups among its tables: see `twinbench.groups`."""
        from twinbench.serving.index.grouping import groups

        return groups(self._folder, page=page, jobs=jobs, matcher=matcher)

    def _hits(self, queries: Sequence[object], tables: list[Table], k: int) -> Iterator[list[Hit]]:
        snapshot = self._snapshot
        for table in tables:
            self.retriever.require_readable([table])
        # One more, in case the query's own table is among them. Candidates are all scored anyway, and asking
        # for them all lets those that tie for the last place go by name.
        asked = max(k + 1, snapshot.record.recipe.candidates or 0)
        answers = checked_search(self.retriever, tables, asked, snapshot.record.size)
        for query, table, (positions, scores) in zip(queries, tables, answers, strict=True):
            is_own, copy = own_table_test(query, table, snapshot), snapshot.position_of(table)
            score_at = dict(zip(positions.tolist(), scores.tolist(), strict=True))
            # Tables that differ only where the method doesn't look all tie. The query's copy leads them.
            if copy is not None and len(scores) == asked and scores[0] == scores[-1]:
                score_at.setdefault(copy, float(scores[0]))
            found = sorted(
                (-score, position != copy, name, position)
                for position, score in score_at.items()
                for name in snapshot.names(position)
                if not is_own(name)
            )[:k]
            yield [Hit(name, -negated) for negated, _, name, _ in found]

    def _explained(
        self,
        source: TableLike,
        query: Table,
        hits: list[Hit],
        matcher: MethodReference | None,
        encoding: str | None,
    ) -> list[Hit]:
        from twinbench.serving.index.explaining import explained_hits
        from twinbench.serving.relations.matcher import Matcher

        chosen = Matcher.named(matcher, self._device)
        return explained_hits(source, query, hits, self._snapshot, chosen, encoding)

    @contextmanager
    def _current_snapshot(self) -> Iterator[None]:
        """Inside the block, the snapshot and the retriever are the latest, and no update can change them."""
        with self._turn, index_errors(self._folder):
            if self._catalogue is None or not self._catalogue.is_current():
                self._catalogue, self._model = self._reopened(), None
            with self._catalogue.connection as connection:
                connection.execute("BEGIN")
                if self._model is None or not self._snapshot.is_current():
                    self._open(Snapshot(self._catalogue.folder, connection))
                yield

    def _reopened(self) -> ReadOnlyCatalogue:
        if self._catalogue is not None:
            self._catalogue.close()
            self._catalogue = None
        catalogue = ReadOnlyCatalogue(self._folder)
        if not is_old(catalogue.connection):
            return catalogue
        from twinbench.serving.index.upgrading import upgraded

        return upgraded(self._folder, catalogue, self._method, self._device)

    def _open(self, snapshot: Snapshot) -> None:
        recipe, model = snapshot.record.recipe, self._model
        if model is None or recipe != self._snapshot.record.recipe:
            model = recipe.load(snapshot.index, self._method, self._device)
        self.retriever = snapshot.retriever(model, self._method)
        self._model, self._snapshot, self._text_search = model, snapshot, None
