"""A lake as packed tables in a file. Each is decoded when it is asked for, never all at once."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.sequences import Lazy
from twinbench.core.table import Table

_CONTENT, _OFFSETS = "records.bin", "records.npy"


class RecordFile:
    """Byte strings in a memory-mapped file of a folder, by position. It pickles as the folder's path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._offsets = np.load(folder / _OFFSETS, mmap_mode="r").view(np.ndarray)
        size = int(self._offsets[-1])
        # NumPy can't map an empty file.
        self._content = np.memmap(folder / _CONTENT, np.uint8, "r", shape=size).data if size else b""

    @classmethod
    def write(cls, folder: Path, records: Iterable[bytes]) -> RecordFile:
        """Stream `records` into `folder`, which is made if need be."""
        folder.mkdir(parents=True, exist_ok=True)
        offsets = array("q", [0])
        with (folder / _CONTENT).open("wb") as file:
            for record in records:
                offsets.append(offsets[-1] + file.write(record))
        np.save(folder / _OFFSETS, np.asarray(offsets))
        return cls(folder)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, position: int) -> bytes:
        return bytes(self._content[self._offsets[position] : self._offsets[position + 1]])

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordFile, (self.folder,)


def unpacked(packed: RecordFile | Sequence[bytes], positions: Ints | None = None) -> Lazy[Table]:
    """The tables of packed records, or those at `positions`, each decoded when it is asked for."""
    return Lazy(partial(_table_at, packed), range(len(packed)) if positions is None else positions)


def _table_at(packed: RecordFile | Sequence[bytes], position: int) -> Table:
    return Table.unpack(packed[position])
