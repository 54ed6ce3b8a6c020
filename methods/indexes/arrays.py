"""Arrays and sparse matrices that may be larger than memory: written in pieces, and mapped for reading."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # it loads scipy.sparse on first use, so commands that need no index don't wait for it
from numpy.typing import NDArray

from twinbench.methods.features.runs import offsets_of


class ArrayStore:
    """Named arrays in a folder, each a NumPy file.

    Files are written plainly: on a full disk that raises OSError, where a writable map would crash.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __getitem__(self, name: str) -> NDArray[Any]:
        """The array, mapped read-only."""
        return np.asarray(np.load(self._path(name), mmap_mode="r"))

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def append(self, **pieces: NDArray[Any]) -> None:
        """Add rows to the end of each named array. An array's first piece, even if empty, sets its type."""
        self.folder.mkdir(exist_ok=True)
        for name, piece in pieces.items():
            if name not in self:
                np.save(self._path(name), piece[:0])
            with self._path(name).open("r+b") as file:
                np.lib.format.read_magic(file)
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
                header = np.lib.format.header_data_from_array_1_0(np.empty(0, dtype))
                header["shape"] = (shape[0] + len(piece), *shape[1:])
                # NumPy leaves room in a header for the number of rows to grow.
                file.seek(0)
                np.lib.format.write_array_header_1_0(file, header)
                file.seek(0, 2)
                file.write(np.ascontiguousarray(piece, dtype).data)

    def write_matrix(self, name: str, blocks: Iterable[scipy.sparse.csr_array]) -> None:
        """Store the rows of at least one block, in order, as one matrix of fewer than 2**31 columns."""
        lengths, columns = [], 0
        for block in blocks:
            indices = block.indices.astype(np.int32, copy=False)
            self.append(**{f"{name}-data": block.data, f"{name}-indices": indices})
            lengths.append(np.diff(block.indptr))
            columns = block.shape[1]
        offsets = offsets_of(np.concatenate(lengths))
        # SciPy would copy the indices if their type weren't that of the offsets.
        if offsets[-1] < 2**31:
            offsets = offsets.astype(np.int32)
        self.append(**{f"{name}-indptr": offsets, f"{name}-columns": np.array([columns])})

    def matrix(self, name: str) -> scipy.sparse.csr_array:
        """What write_matrix() stored, mapped read-only."""
        data, indices, offsets = self[f"{name}-data"], self[f"{name}-indices"], self[f"{name}-indptr"]
        shape = len(offsets) - 1, int(self[f"{name}-columns"][0])
        return scipy.sparse.csr_array((data, indices, offsets), shape)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.npy"
