"""Arrays as files that are written piece by piece, and mapped for reading."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class AppendedArrays:
    """Flat arrays in a folder. `types` gives each one's name and element type."""

    def __init__(self, folder: Path, types: Mapping[str, str]) -> None:
        self._folder, self._types = folder, types

    def append(self, **pieces: NDArray[Any]) -> None:
        """Add to the end of each named array. Plain writes, since a full disk crashes a writable map."""
        for name, piece in pieces.items():
            with (self._folder / f"{name}.bin").open("ab") as file:
                file.write(np.ascontiguousarray(piece, self._types[name]).data)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.asarray(np.memmap(self._folder / f"{name}.bin", self._types[name], "r"))
