"""NumPy files that are larger than memory. A full disk raises OSError, where a mapped file would crash."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_ZEROS_AT_ONCE = 2**20


def write_rows(path: Path, count: int, chunks: Iterable[NDArray[Any]]) -> None:
    """Store `count` rows, which `chunks` hold in order. The first, even if empty, sets their type."""
    with path.open("wb") as file:
        for number, chunk in enumerate(chunks):
            if not number:
                header = {
                    "descr": chunk.dtype.str,
                    "fortran_order": False,
                    "shape": (count, *chunk.shape[1:]),
                }
                np.lib.format.write_array_header_1_0(file, header)
            file.write(chunk.tobytes())


def allocated(path: Path, count: int, kind: DTypeLike) -> np.memmap[Any, Any]:
    """A writable map of a new file of zeros, which has its room on disk already."""
    starts = range(0, count + 1, _ZEROS_AT_ONCE)
    write_rows(path, count, (np.zeros(min(_ZEROS_AT_ONCE, count - start), kind) for start in starts))
    writable: np.memmap[Any, Any] = np.load(path, mmap_mode="r+")
    return writable


def mapped(path: Path) -> NDArray[Any]:
    """Read-only, and as a plain array, which is quicker to index."""
    return np.asarray(np.load(path, mmap_mode="r"))
