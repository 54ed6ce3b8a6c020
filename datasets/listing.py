"""The table files in a folder, and why the rest of it is passed over."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from twinbench.core.problems import in_file
from twinbench.datasets.readers.files import EXTENSIONS

# What shows that twinbench wrote a folder: an index, a model, or results.
_OWN = (
    "catalogue.sqlite",
    "model.json state.json",
    "result.json predictions.parquet",
    "*/result.json */predictions.parquet",
)


class Listing(NamedTuple):
    """Both are sorted. A file or folder that is passed over has the reason."""

    files: list[Path]
    passed_over: dict[Path, str]


def list_folder(folder: Path, leave_out: Iterable[Path] = ()) -> Listing:
    """At any depth. The folders in `leave_out` go unmentioned."""
    unwanted, files, passed_over = {path.resolve() for path in leave_out}, [], {}
    with in_file(folder):
        pending = list(os.scandir(folder))
    for entry in pending:
        path, is_folder = Path(entry.path), os.path.isdir(entry)  # noqa: PTH112  # it never raises
        if is_folder and path.resolve() in unwanted:
            continue
        if entry.name.startswith((".", "~$")) or entry.name == "__MACOSX":
            passed_over[path] = "hidden"
        elif not is_folder and entry.name.lower().endswith(EXTENSIONS):
            files.append(path)
        elif not is_folder or entry.is_symlink():
            passed_over[path] = "a link to a folder" if is_folder else "not a known kind of table file"
        else:
            try:
                if any(all(any(path.glob(name)) for name in names.split()) for names in _OWN):
                    passed_over[path] = "written by twinbench"
                else:
                    pending += os.scandir(path)
            except OSError as error:
                passed_over[path] = f"can't be listed ({error.strerror})"
    return Listing(sorted(files, key=Path.as_posix), dict(sorted(passed_over.items())))
