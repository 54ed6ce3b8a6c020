"""Lists of word vectors, each computed once and then mapped from the cache folder."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from filelock import FileLock

from twinbench.core.arrays import Floats
from twinbench.core.errors import UserError
from twinbench.core.files import atomic_folder, cache_dir
from twinbench.core.hashing import digest

Entries: TypeAlias = Iterable[tuple[str, Floats]]
# Raise it also when the encoder's arithmetic changes, even in the last bit. Training magnifies that to tenths
# of a point, so a user with an old cache wouldn't get the published scores.
_FORMAT = 2


def cached_vectors(kind: str, content: object, compute: Callable[[], Entries]) -> tuple[list[str], Floats]:
    """The words and matrix that `compute` gives, which runs only if they aren't cached yet.

    `content` is all that the vectors depend on. Of parallel callers, one computes and the others wait.
    """
    folder = cache_dir() / "vectors" / f"{kind}-{digest(_FORMAT, content)[:24]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with atomic_folder(folder) as draft:
                    _write(draft, compute())
    try:
        index = json.loads((folder / "index.json").read_bytes())
        shape = len(index["words"]), index["dimensions"]
        return index["words"], np.asarray(np.memmap(folder / "vectors.f32", "<f4", "r", shape=shape))
    except (FileNotFoundError, ValueError) as error:
        raise UserError(f"The cached word vectors are damaged. Delete {folder} and run again.") from error


def _write(folder: Path, entries: Entries) -> None:
    words, dimensions = [], 0
    with (folder / "vectors.f32").open("wb") as file:
        for word, vector in entries:
            words.append(word)
            dimensions = len(vector)
            file.write(vector.astype("<f4").tobytes())
    index = {"format": _FORMAT, "dimensions": dimensions, "words": words}
    (folder / "index.json").write_text(json.dumps(index), encoding="ascii")
