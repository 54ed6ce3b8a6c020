"""Cached files whose first line is a checksum of the rest, so that a damaged one counts as absent."""

import hashlib
import json
from pathlib import Path

from twinbench.core.files import atomic_file

FORMAT = 1


def read_sealed(path: Path) -> bytes | None:
    """What `write_sealed` was given. None if the file is absent or damaged."""
    if not path.is_file():
        return None
    seal, _, content = path.read_bytes().partition(b"\n")
    return content if seal == _seal(content) else None


def write_sealed(path: Path, content: bytes) -> None:
    """Write the file whole, or not at all."""
    with atomic_file(path) as draft:
        draft.write_bytes(_seal(content) + b"\n" + content)


def _seal(content: bytes) -> bytes:
    return json.dumps({"format": FORMAT, "sha256": hashlib.sha256(content).hexdigest()}).encode()
