"""What a layout of a dataset folder supplies, and how it finds its files."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Protocol

from twinbench.core.contracts import Corpus
from twinbench.core.errors import UserError
from twinbench.core.problems import in_file

RECORD_EXTENSIONS = tuple(
    f".{kind}{packed}" for kind in ("csv", "tsv", "jsonl", "ndjson", "json") for packed in ("", ".gz")
)


class FolderLayout(Protocol):
    """A module of this package. It is imported to recognise a folder, so it imports nothing heavy.

    It may also have `card(path, settings, card)`, which returns the dataset's card with what the layout adds.
    """

    TASK: str
    SETTINGS: Any  # the subclass of `FolderSettings` with its keys of dataset.toml

    def find(self, folder: Path) -> Path | None:
        """The file or folder that shows that `folder` has this layout. It reads no whole table."""

    def load(self, path: Path, settings: Any) -> Corpus:
        """The corpus, from what `find` gave. Text files are read with `settings.encoding`."""


def find_one(folder: Path, names: Collection[str]) -> Path | None:
    """The folder's entry with one of these names, in any letter case."""
    with in_file(folder):
        found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
        if len(found) > 1:
            raise UserError(f"Holds both {found[0].name} and {found[1].name}. Keep one of them.")
    return found[0] if found else None


def find_records(folder: Path, *stems: str) -> Path | None:
    """The folder's file with one of these stems, in any format that `read_records` takes."""
    return find_one(folder, {stem + extension for stem in stems for extension in RECORD_EXTENSIONS})
