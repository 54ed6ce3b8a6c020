"""All that is kept of each of a lake's tables, in under a kilobyte."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from twinbench.core.arrays import Ints
from twinbench.core.row_hash import Hashes, row_hashes, text_hashes
from twinbench.methods.columns.stackability import has_telling_names
from twinbench.methods.features.minhash import MinHashes, min_hashes
from twinbench.serving.relations.grids import Grid, hashed
from twinbench.serving.relations.lake.lookup_values import lookup_hashes
from twinbench.serving.relations.lake.tables import Lake, WorkItem
from twinbench.serving.relations.notations import format_signature

PROBE_ROWS = 4
_CELL_BINS = 128
_FACTS = np.dtype(
    [
        ("digest", "S16"),  # covers the caption and `Table.exact_digest`, and is empty if that is unknown
        ("rows", np.int64),
        ("width", np.int64),
        ("characters", np.int64),
        ("sampled", np.bool_),
        ("schema", np.uint64),  # equal for tables that can be stacked by their names and kinds; or 0
        ("format", np.uint64),  # equal for samples whose values one program seems to have written
    ]
)


@dataclass(frozen=True)
class Fingerprints:
    """The fingerprints of many tables, in the order of their numbers.

    Attributes:
        facts: A record of a few numbers for each table.
        headers: The header of each table.
        rows: The MinHash signature of each table's set of rows, whatever the order of their cells.
        cells: How many of each table's cells have each of a few hashes, up to 255.
        probe_cells: The cells of each table's probe rows, by which it is found inside another. They are
            hashed by their text and then by their value: (2 * PROBE_ROWS, the columns of all tables).
    """

    facts: NDArray[np.void]
    headers: list[tuple[str, ...]]
    rows: MinHashes
    cells: NDArray[np.uint8]
    probe_cells: Hashes

    @cached_property
    def starts(self) -> Ints:
        """Where each table's columns start in `probe_cells`."""
        return np.asarray(np.cumsum(self.facts["width"]) - self.facts["width"])


def fingerprints_of(lake: Lake) -> Fingerprints:
    """Read every table of a lake, which has at least one."""
    count = len(lake.names)
    items = ((None, [lake.stored(number, False)]) for number in range(count))
    parts, headers = [], []
    for part in lake.map(_of_batch, None, items, count, "reading tables"):
        headers += [tuple(map(sys.intern, header)) for header in part.headers]
        part.headers.clear()
        parts.append(part)
    return Fingerprints(
        np.concatenate([part.facts for part in parts]),
        headers,
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.cells for part in parts]),
        np.hstack([part.probe_cells for part in parts]),
    )


def _of_batch(_: None, batch: list[WorkItem]) -> Fingerprints:
    grids = [table.grid() for _, (table,) in batch]
    numbers, values = np.arange(len(grids)), list(map(lookup_hashes, grids))
    rows = np.concatenate([row_hashes(each, np.zeros(each.shape[1], np.uint64)) for each in values])
    cells = np.concatenate([each.ravel() for each in values])
    bins = np.repeat(numbers * _CELL_BINS, [each.size for each in values])
    bins += (cells % np.uint64(_CELL_BINS)).astype(np.int64)
    histograms = np.bincount(bins[cells != 0], minlength=len(grids) * _CELL_BINS)
    return Fingerprints(
        np.array(list(map(_facts, grids)), _FACTS),
        [grid.header for grid in grids],
        min_hashes(rows, np.repeat(numbers, [grid.height for grid in grids]), len(grids)),
        histograms.clip(max=255).astype(np.uint8).reshape(len(grids), _CELL_BINS),
        np.hstack(list(map(_probe_cells, grids, values))),
    )


def _facts(grid: Grid) -> tuple[object, ...]:
    is_sample = bool(grid.table.sampled_from)
    kinds = sorted(zip(grid.names, (column.kind for column in grid.read), strict=True))
    schema, formats = text_hashes([repr(kinds) if has_telling_names(grid.header) else "", _formats(grid)])
    characters = len("".join(chain.from_iterable(grid.columns)))
    cells = grid.table.exact_digest
    digest = xxh3_128_digest(f"{cells}{grid.table.caption}".encode(errors="replace")) if cells else b""
    return digest, grid.row_count, grid.width, characters, is_sample, schema, formats


def _formats(grid: Grid) -> str:
    """A text that is equal for two samples if a row that both tables have gets the same key in both."""
    if not grid.table.sampled_from:
        return ""
    if grid.positions.start:  # row numbers give the same row another key in each table
        return str(grid.table.checksum)
    return str(sorted((name, format_signature(grid, at)) for at, name in enumerate(grid.names)))


def _probe_cells(grid: Grid, values: Hashes) -> Hashes:
    if not grid.height:
        return np.zeros((2 * PROBE_ROWS, grid.width), np.uint64)
    if grid.table.sampled_from:
        from twinbench.datasets.sampling.hashes import sample_keys

        # The rows of smallest key are the likeliest to be in the sample of a longer table too.
        order = np.argsort(sample_keys(zip(*grid.columns, strict=True)))
        rows = np.resize(order, PROBE_ROWS).tolist()
    else:
        rows = [(grid.height - 1) * step // (PROBE_ROWS - 1) for step in range(PROBE_ROWS)]
    texts = hashed([[column[row] for row in rows] for column in grid.columns])
    return np.vstack([texts, values[rows]])
