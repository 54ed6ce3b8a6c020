"""A user's own folder as a dataset. docs/own-data.md describes the layouts."""

from pathlib import Path

from twinbench.core.contracts import Corpus, Dataset
from twinbench.core.problems import problem
from twinbench.datasets.folder.layout import LABEL_FILES, find_one
from twinbench.datasets.folder.settings import read_settings


class FolderDataset(Dataset):
    """Tables with pairs.csv or qrels.txt, or questions.csv."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        labels = find_one(self.path, LABEL_FILES)
        if labels is None:
            cure = "Add pairs.csv or qrels.txt beside tables/, or add questions.csv."
            raise problem(self.path, None, f"No file of labels in this folder. {cure}")
        self._labels = labels
        self._settings = read_settings(self.path)
        self.card = self._settings.card(self.path.resolve().name)

    def load(self) -> Corpus:
        match self._labels.stem.lower():
            case "pairs":
                from twinbench.datasets.folder.pairs import load_pairs

                return load_pairs(self._labels)
            case "qrels":
                from twinbench.datasets.folder.qrels import load_qrels

                return load_qrels(self._labels, self._settings.lowest_relevant_grade)
            case _:
                from twinbench.datasets.folder.questions import load_questions

                return load_questions(self._labels, self._settings.sql_dialect)
