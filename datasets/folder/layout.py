"""The files that a dataset folder may hold."""

from collections.abc import Collection
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file

LABEL_FILES = (
    *(f"{name}.{extension}" for name in ("pairs", "questions") for extension in ("csv", "tsv", "jsonl")),
    "qrels.txt",
)


def find_one(folder: Path, names: Collection[str]) -> Path | None:
    """The folder's entry with one of these names, in any letter case."""
    with in_file(folder):
        found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
        if len(found) > 1:
            raise UserError(f"Holds both {found[0].name} and {found[1].name}. Keep one of them.")
    return found[0] if found else None
