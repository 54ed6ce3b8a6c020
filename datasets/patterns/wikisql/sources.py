"""Where WikiSQL comes from, and how a copy is verified."""

import hashlib
from importlib.resources import files
from pathlib import Path

from twinbench.core.hashing import digest
from twinbench.datasets.download import RemoteFile, archive_members, github_url

QUESTION_CHECKSUMS = {
    "data/train.jsonl": "b52247eab1ea56bd5d181b54814449495740df52492193f36926bdc2ee822488",
    "data/dev.jsonl": "61a857df71dc3c72185d57b3ea9b6df906e8a55fa78daa590edb87fc42871b7c",
    "data/test.jsonl": "c63d294367a0931ba4cfdd1c5baaa2d73d4cc6d9ca57372e492a2b86d7f2d7d7",
}
TABLE_FILES = tuple(name.replace(".jsonl", ".tables.jsonl") for name in QUESTION_CHECKSUMS)


def measure_archive(archive: Path) -> str:
    """Copies differ in their table files, so those need only be there. The question files must match."""
    members = archive_members(archive, lambda name: name in QUESTION_CHECKSUMS or name in TABLE_FILES)
    found = {name: hashlib.sha256(content).hexdigest() for name, content in members}
    return digest({name: found.get(name) for name in QUESTION_CHECKSUMS}, found.keys() >= set(TABLE_FILES))


SOURCE = RemoteFile(
    "wikisql",
    "data.tar.bz2",
    github_url("salesforce/WikiSQL", "7857cfd8aefcc9823245c370f9e39ecd55745ea6", "data.tar.bz2"),
    digest(QUESTION_CHECKSUMS, True),
    measure_archive,
)


def lines_left_out() -> list[int]:
    """Lines of test.jsonl, from 1, whose column has no known type in the copy behind our results."""
    listed = files("twinbench.datasets.patterns.wikisql").joinpath("test-lines-left-out.txt")
    return [int(line) for line in listed.read_text(encoding="utf-8").split()]
