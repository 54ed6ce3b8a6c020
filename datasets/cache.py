"""Prepared corpora, kept on disk so that each is parsed once."""

import json
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import TypeAdapter

from twinbench.core.files import cache_dir
from twinbench.core.hashing import digest, file_digest
from twinbench.core.sealed import read_sealed, write_sealed

FORMAT = 1
T = TypeVar("T")


def cached(name: str, kind: type[T], prepare: Callable[[], T], *inputs: object) -> T:
    """What `prepare` returns, reused while the release, the file that defines it and `inputs` stay the same.

    `inputs` are the checksums of the sources, and the versions of any other code that shapes the corpus.
    """
    key = digest(FORMAT, code_version(prepare.__module__), inputs)
    path = cache_dir() / "corpora" / f"{name}-{key[:16]}.jsonl"
    adapter = TypeAdapter(kind)
    body = read_sealed(path)
    if body is None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{name}.lock")):
            # Another command may have prepared it while this one waited.
            body = read_sealed(path)
            if body is None:
                body = json.dumps(adapter.dump_python(prepare())).encode()
                write_sealed(path, body)
    return adapter.validate_python(json.loads(body))


def code_version(module: str) -> tuple[str, str]:
    """The release, and a digest of a loaded module's own file."""
    return metadata.version("twinbench"), file_digest(Path(sys.modules[module].__file__ or ""))
