"""A user's own folder as a dataset. docs/reference/own-data.md describes the layouts."""

import re
from importlib import import_module
from pathlib import Path
from typing import cast

from twinbench.core.contracts import Corpus, Dataset
from twinbench.core.problems import problem
from twinbench.datasets.folder.layout import FolderLayout
from twinbench.datasets.folder.settings import read_settings
from twinbench.datasets.readers.encodings import find_encoding, guessed_encodings, report_guesses

_LABELLED = ("pairs", "qrels", "matches", "questions", "texts")
# The layout `texts` uses the files of these layouts too, with another meaning.
_PARTS_OF_TEXTS = ("qrels", "questions")
_OTHERWISE = "lake"
_LABEL_FILES = {
    Path(name).stem: name for name in ("pairs.csv", "qrels.txt", "questions.csv", "groundtruth.csv")
}
# In a folder of tables alone, these are likelier to be the names of tables.
_LABEL_FILES_BESIDE_TABLES = {"labels": "pairs.csv", "matches": "matches.csv", "queries": "questions.csv"}
_LIKELY_LABELS = re.compile(r"|csv|tsv|txt|trec|jsonl?|xls[xmb]?|ods|parquet|feather")  # extensions


class FolderDataset(Dataset):
    """A folder with pairs.csv, qrels.txt or matches.csv beside its tables, with questions.csv, or a lake.

    Args:
        folder: Its layout decides the task, which `task` tells without loading it.
        encoding: Of its text files. It overrides dataset.toml. Without either, each file's is guessed.
    """

    def __init__(self, folder: Path | str, encoding: str | None = None) -> None:
        self.path = Path(folder)
        self._layout_name, self._found = _recognise(self.path)
        layout = _layout(self._layout_name)
        settings = read_settings(self.path, layout.SETTINGS)
        if encoding:
            find_encoding(encoding)
        self._settings = settings.model_copy(update={"encoding": encoding or settings.encoding})
        self.task = layout.TASK
        self.card = settings.card(self.path.resolve().name)
        if adjust := getattr(layout, "card", None):
            self.card = adjust(self._found, self._settings, self.card)

    def load(self) -> Corpus:
        """The corpus. One line on standard error names the encodings that were guessed."""
        with guessed_encodings() as guesses:
            corpus = _layout(self._layout_name).load(self._found, self._settings)
        report_guesses(guesses)
        return corpus


def _layout(name: str) -> FolderLayout:
    return cast(FolderLayout, import_module(f"{__name__}.{name}"))


def _recognise(folder: Path) -> tuple[str, Path]:
    found = [(name, path) for name in _LABELLED if (path := _layout(name).find(folder))]
    if "texts" in dict(found):
        found = [(name, path) for name, path in found if name not in _PARTS_OF_TEXTS]
    if len(found) > 1:
        raise problem(
            folder, None, f"Holds both {found[0][1].name} and {found[1][1].name}. Keep one of them."
        )
    if found:
        return found[0]
    path = _layout(_OTHERWISE).find(folder)
    if path is None or path.is_dir():
        _refuse_unread_labels(folder)
    if path:
        return _OTHERWISE, path
    cure = "Add pairs.csv, qrels.txt or matches.csv beside tables/, or add questions.csv."
    raise problem(folder, None, f"No labels and no table files in this folder. {cure}")


def _refuse_unread_labels(folder: Path) -> None:
    """Refuse a file such as pairs.xlsx, which would otherwise pass for a table of a lake without labels."""
    from twinbench.datasets.folder.table_finder import find_tables

    label_files = _LABEL_FILES | (_LABEL_FILES_BESIDE_TABLES if find_tables(folder) else {})
    for path in sorted(folder.iterdir()):
        # Also ground_truth.xlsx, pairs.csv.zip, and the pairs.csv.txt that an editor may save.
        stem, extension, *_ = [*path.name.lower().split("."), ""]
        name = label_files.get(re.sub(r"[ _-]", "", stem))
        if name and path.is_file() and _LIKELY_LABELS.fullmatch(extension):
            cure = f"Save it as {name}, or rename it if it holds no labels."
            raise problem(path, None, f"Labels aren't read from a file of this name or kind. {cure}")
