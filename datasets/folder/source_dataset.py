"""Any source of tables as a board without labels."""

from pathlib import Path

from twinbench.core.contracts import Dataset
from twinbench.core.problems import problem
from twinbench.datasets.folder import lake
from twinbench.datasets.readers.encodings import find_encoding, guessed_encodings, report_guesses
from twinbench.datasets.search.cut import cut_card
from twinbench.datasets.sources.local import LocalFolder
from twinbench.datasets.sources.references import local_path, open_source
from twinbench.tasks.search.types import SearchCorpus


class SourceDataset(Dataset):
    """A lake whose queries are cut from its own tables, as with a folder of tables alone.

    Args:
        location: An archive, a database file, or the URL of a database or an object store.
        encoding: Of its text files. Otherwise each file's is guessed.
    """

    task = lake.TASK

    def __init__(self, location: str | Path, encoding: str | None = None) -> None:
        if encoding:
            find_encoding(encoding)
        self._source, path = open_source(location), local_path(location)
        if path and path.is_file() and isinstance(self._source, LocalFolder):
            raise problem(
                path, None, "This is not a folder, an archive or a database. Name the folder that holds it."
            )
        self._place = str(path.resolve()) if path else self._source.location
        self._settings = lake.LakeSettings(source="A local file" if path else "A server", encoding=encoding)
        self.name = self._source.title
        self.card = cut_card(self._settings.card(self.name))

    def load(self) -> SearchCorpus:
        """The corpus. One line on standard error names the encodings that were guessed."""
        with guessed_encodings() as guesses:
            corpus = lake.load_unlabelled(self._source, self._place, self._settings)
        report_guesses(guesses)
        return corpus
