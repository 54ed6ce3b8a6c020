"""Prepared lakes, kept packed on disk so that each is parsed once, and opened without decoding a table."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from twinbench.core.files import atomic_folder, cache_dir
from twinbench.core.hashing import digest, file_digest
from twinbench.datasets.cache import code_version
from twinbench.tasks.search.lake import RecordFile
from twinbench.tasks.search.types import LakeContents, SearchCorpus

FORMAT = 4  # raise it when the files, or the way that a corpus is arranged, change
_CONTENTS, _SEAL = "contents.json", "seal.txt"


def cached_lake(
    name: str,
    prepare: Callable[[Path], SearchCorpus],
    *inputs: object,
    keep_older: bool = True,
    kind: type[SearchCorpus] = SearchCorpus,
) -> SearchCorpus:
    """What `prepare(folder)` returns, reused while the release, its file and `inputs` stay the same.

    `prepare` passes the folder on to `SearchCorpus.of`. A damaged copy is made again. Unless
    `keep_older`, what was prepared under this name from other inputs is then deleted. `kind` is the class
    that `prepare` returns.
    """
    key = digest(FORMAT, code_version(prepare.__module__), inputs)
    folder = cache_dir() / "lakes" / f"{name}-{key[:16]}"
    adapter = TypeAdapter(LakeContents)
    if not _is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{name}.lock")):
            # Another command may have prepared it while this one waited.
            if not _is_whole(folder):
                with atomic_folder(folder) as draft:
                    contents = adapter.dump_python(prepare(draft).contents)
                    (draft / _CONTENTS).write_text(json.dumps(contents), encoding="utf-8")
                    (draft / _SEAL).write_bytes(_seal(draft))
            for older in () if keep_older else folder.parent.glob(f"{name}-*"):
                if older != folder:
                    shutil.rmtree(older, ignore_errors=True)
    return kind(RecordFile(folder), adapter.validate_python(json.loads((folder / _CONTENTS).read_bytes())))


def _seal(folder: Path) -> bytes:
    return digest([file_digest(path) for path in sorted(folder.iterdir()) if path.name != _SEAL]).encode()


def _is_whole(folder: Path) -> bool:
    return (folder / _SEAL).is_file() and (folder / _SEAL).read_bytes() == _seal(folder)
