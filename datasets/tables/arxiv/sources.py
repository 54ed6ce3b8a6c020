"""Where the arXiv papers come from, which of them are read, and how a copy is verified."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from twinbench.core.hashing import digest
from twinbench.datasets.download import RemoteFile, archive_members

_COMMIT = "c50d9173b900c6a8130932d87064d92f38cd0aa5"
_MEMBER = re.compile(r"[^/]+/dataset/([^/]+)/([^/]+)/(?:(\2\.tex)|annotations\.(?:json|txt))")


@cache
def listed_papers() -> frozenset[str]:
    """As `folder/id`. Reading only these makes the whole repository and an extract of it give one corpus."""
    return frozenset(
        files("twinbench.datasets.tables.arxiv").joinpath("papers.txt").read_text("utf-8").split()
    )


def paper_files(archive: Path) -> Iterator[tuple[str, str, bytes]]:
    """Each file's paper, its kind ("tex" or "annotations") and its content, in the archive's order."""
    for name, content in archive_members(archive, lambda name: _identify(name) is not None):
        if identity := _identify(name):
            yield *identity, content


def _identify(name: str) -> tuple[str, str] | None:
    match = _MEMBER.fullmatch(name)
    if match is None:
        return None
    paper = f"{match[1].replace('-annotations', '-papers')}/{match[2]}"
    return (paper, "tex" if match[3] else "annotations") if paper in listed_papers() else None


def measure_archive(archive: Path) -> str:
    """Of the files that are read: GitHub's archives aren't the same byte for byte from day to day."""
    return digest(
        sorted(
            (paper, kind, hashlib.sha256(content).hexdigest())
            for paper, kind, content in paper_files(archive)
        )
    )


SOURCE = RemoteFile(
    "arxiv",
    "sota.tar.gz",
    f"https://codeload.github.com/jd-coderepos/sota/tar.gz/{_COMMIT}",
    "a54969501a4438439a7fa6a624cc320c8714ddcc5eeb4b067464d31c9616b210",
    measure_archive,
    other_names=("sota.tar.xz",),
)
