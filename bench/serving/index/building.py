"""From the catalogue's tables to a published snapshot: fitting, reading, and the retriever's files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.plug_ins import is_built_in
from twinbench.core.progress import progress_bar
from twinbench.core.sequences import batches_by_size, sample
from twinbench.core.table import Table
from twinbench.serving.index.catalogue import Catalogue
from twinbench.serving.index.choosing import MethodChoice
from twinbench.serving.index.folders import checksums
from twinbench.serving.index.forgetting import remembers
from twinbench.serving.index.pool import WorkerPool, in_commits
from twinbench.serving.index.recipe import Recipe, learns_from_lake, still_reads
from twinbench.serving.index.scanning import TableReader
from twinbench.serving.index.snapshot import Snapshot, SnapshotRecord
from twinbench.serving.stored_model import Model
from twinbench.serving.tasks.tables import DEFAULT_METHOD
from twinbench.tasks.search.contract import Previous, Retriever, checked_readings
from twinbench.tasks.search.lake import unpacked

# A call to a worker gets this many tables, or this much of them as they are stored.
BATCH_TABLES, BATCH_BYTES = 256, 2**20
# So many stored tables are read again to see that the method hasn't changed: by an update, and by a search.
_UPDATE_PROBES, _SEARCH_PROBES = 16, 6


@dataclass
class SnapshotWriter:
    """Makes a snapshot of the tables that the catalogue has now. `before` is the one that searches see."""

    index: Path
    catalogue: Catalogue
    before: Snapshot | None
    choice: MethodChoice
    pool: WorkerPool
    _settled: tuple[SnapshotRecord, Retriever] | None = field(default=None, init=False)

    def reader_for_scan(self, record: SnapshotRecord, model: Model[Any]) -> TableReader | None:
        """A reader for the tables of an empty index as they arrive, or None if the method can't do that.

        The default method can: it learns nothing from the lake, and reads a table alike in any batch.
        The arguments are those that `publish` will get.
        """
        if self.before or record.recipe.method != DEFAULT_METHOD or record.recipe.trained:
            return None
        keys = self.catalogue.lake_keys()
        if len(keys):  # an interrupted update goes on
            return None
        record, retriever = self._settled = self._with_method(record, model, keys)
        return TableReader(retriever, record.reader)

    def publish(self, record: SnapshotRecord, model: Model[Any]) -> int:
        """Complete `record`, let searches see it, and delete the tables that it doesn't hold.

        Args:
            record: The new record, which so far has the source's fields and the recipe.
            model: The recipe's model. Where the recipe names no folder, it is fitted here if need be.

        Returns:
            How many distinct tables the method had to read.
        """
        keys = self.catalogue.lake_keys()
        record, retriever = self._settled or self._with_method(record, model, keys)
        record = record.model_copy(update={"size": len(keys)})
        read_now = self._read_tables(retriever, record.reader, keys)
        self.pool.close()  # writing the index needs the workers' memory
        record = self._with_vectors(record, retriever, keys)
        if retriever.takes_text():
            record = self._with_names(record, keys)
            record = record.model_copy(update={"has_samples": self._has_samples(keys)})
        is_published = self.before is not None and record == self.before.record
        if not (is_published and self.catalogue.has_published(keys, record.reader)):
            probes = np.array(sample(keys.tolist(), _SEARCH_PROBES))
            self.catalogue.publish(record.model_dump_json(), keys, record.reader, probes)
        self.choice.folders.note(record.vectors, record.reader)
        self.catalogue.keep_only(keys, record.reader)
        return len(keys) if self._settled else read_now

    def _with_method(
        self, record: SnapshotRecord, model: Model[Any], keys: Ints
    ) -> tuple[SnapshotRecord, Retriever]:
        """The record with its fitted method, and the retriever.

        An earlier fit and its readings are kept, unless the method now reads some sample tables
        differently, or holds words of dropped ones.
        """
        recipe, choice = record.recipe, self.choice
        retriever = recipe.retriever(model)
        provenance = recipe.provenance(model, retriever, choice.method)
        lake = unpacked(self.catalogue.packed(keys))
        retriever.require_readable(sample(lake, 200))
        # A built-in method is stored even if it learns nothing: its state may spare searches a download.
        is_stored = recipe.model is None and (learns_from_lake(retriever) or is_built_in(type(model.method)))
        for anew in (False, True):
            must_forget = False
            if is_stored:
                recipe = choice.fitted(recipe, model, provenance, lake, anew)
                fitted = recipe.load(self.index, choice.method, choice.device)
                retriever = recipe.retriever(fitted)
                must_forget = learns_from_lake(retriever) and self._remembers_dropped(recipe, fitted, keys)
            reader = recipe.reader(self.index, provenance)
            if not must_forget and self._reads_as_before(retriever, reader):
                break
            choice.folders.withdraw(reader)
            self.catalogue.forget_readings(reader)
        fields = {"recipe": recipe, "reader": reader, "provenance": provenance}
        return record.model_copy(update=fields), retriever

    def _remembers_dropped(self, recipe: Recipe, fitted: Model[Any], keys: Ints) -> bool:
        """Whether an earlier update's fit holds words of a table that has been dropped or edited since."""
        if self.before is None or recipe.model != self.before.record.recipe.model:
            return False
        gone = np.setdiff1d(self.before.keys, keys)
        if not len(gone):
            return False
        intact = filter(None, self.catalogue.packed(gone))  # a damaged table is no longer there
        return remembers(fitted.method, map(Table.unpack, intact), unpacked(self.catalogue.packed(keys)))

    def _reads_as_before(self, retriever: Retriever, reader: str) -> bool:
        keys = np.array(sample(self.catalogue.read_keys(reader).tolist(), _UPDATE_PROBES), np.int64)
        tables = list(unpacked(self.catalogue.packed(keys)))
        return still_reads(retriever, tables, self.catalogue.readings(reader, keys))

    def _read_tables(self, retriever: Retriever, reader: str, keys: Ints) -> int:
        # In the lake's own order, so that the batches, and any rounding in them, are the same on any workers.
        due = keys[~np.isin(keys, self.catalogue.read_keys(reader))]

        def calls() -> Iterator[tuple[tuple[list[int], list[bytes]], float]]:
            start = 0
            for batch in batches_by_size(self.catalogue.packed(due), len, BATCH_BYTES, BATCH_TABLES):
                yield (due[start : start + len(batch)].tolist(), batch), len(batch)
                start += len(batch)

        with progress_bar("indexing tables", len(due)) as advance:
            for finished in in_commits(self.pool.results(_read, retriever, calls(), len(due))):
                done = [key for (batch, _), _ in finished for key in batch]
                readings = [reading for _, batch in finished for reading in batch]
                self.catalogue.add_readings(reader, done, readings)
                advance(len(done))
        return len(due)

    def _with_vectors(self, record: SnapshotRecord, retriever: Retriever, keys: Ints) -> SnapshotRecord:
        """The record with the retriever's files: the current ones if they will do, and otherwise new ones."""
        before, folders, previous = self.before, self.choice.folders, None
        if before and folders.serving(record.reader) == before.folder and before.is_intact():
            if np.array_equal(before.keys, keys):
                return record.model_copy(update=before.record.model_dump(include={"vectors", "checksums"}))
            previous = Previous(before.folder, _old_positions(before, keys))
        folder = folders.new("vectors")
        try:
            with progress_bar("writing the index", None), self.catalogue.connection as connection:
                connection.execute("BEGIN")  # one lock for all the look-ups
                retriever.write_index(self.catalogue.readings(record.reader, keys), folder, previous)
        except BaseException:
            folders.delete(folder)
            raise
        return record.model_copy(update={"vectors": folder.name, "checksums": checksums(folder)})

    def _has_samples(self, keys: Ints) -> bool:
        if self.before and not self.before.record.has_samples:
            keys = np.setdiff1d(keys, self.before.keys)
        return any(map(Table.is_packed_sample, self.catalogue.packed(keys)))

    def _with_names(self, record: SnapshotRecord, keys: Ints) -> SnapshotRecord:
        """The record with an index of names. That has its own folder, so a rename rewrites nothing else."""
        before, previous, due = self.before, None, keys
        if before and (old_folder := before.names_folder()):
            renamed = self.catalogue.renamed_keys()
            if not len(renamed) and np.array_equal(before.keys, keys):
                return record.model_copy(update=before.record.model_dump(include={"names", "name_checksums"}))
            previous = Previous(
                old_folder, np.where(np.isin(keys, renamed), -1, _old_positions(before, keys))
            )
            due = keys[previous.positions < 0]
        from twinbench.serving.index.names import NameIndex

        folder = self.choice.folders.new("names")
        NameIndex.write(folder, self.catalogue.names(due), previous)
        return record.model_copy(update={"names": folder.name, "name_checksums": checksums(folder)})


def _old_positions(before: Snapshot, keys: Ints) -> Ints:
    """Where each of these tables stands in the snapshot that searches see, or -1."""
    positions = np.full(max(before.keys.max(), keys.max()) + 1, -1)
    positions[before.keys] = np.arange(len(before.keys))
    return positions[keys]


def _read(retriever: Retriever, call: tuple[list[int], Sequence[bytes]]) -> list[bytes]:
    return checked_readings(retriever, [Table.unpack(each) for each in call[1]])
