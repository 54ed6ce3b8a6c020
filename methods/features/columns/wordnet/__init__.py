"""Synonyms and antonyms from WordNet 3.0, with its licence and the program that extracts them."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from pathlib import Path

# Each noun, with the numbers of the meanings that it shares with other nouns.
SYNONYMS_FILE = Path(__file__).with_name("synonyms.txt")
# Each everyday word, with its opposites.
ANTONYMS_FILE = Path(__file__).with_name("antonyms.txt")


class WordList:
    """A file of sorted lines: a phrase, a tab, and words. It is searched as it is, so it opens at once."""

    def __init__(self, path: Path) -> None:
        self._lines = path.read_text(encoding="ascii").splitlines()

    def __getitem__(self, phrase: str) -> list[str]:
        """The phrase's words, or none."""
        start = f"{phrase}\t"
        position = bisect_left(self._lines, start)
        if position == len(self._lines) or not self._lines[position].startswith(start):
            return []
        return self._lines[position].removeprefix(start).split()

    def phrases(self) -> list[str]:
        """Every phrase of the file, sorted."""
        return [line.partition("\t")[0] for line in self._lines]

    @staticmethod
    def write(path: Path, words_by_phrase: Mapping[str, Iterable[str]]) -> None:
        """Write a file that this class can read."""
        lines = sorted(f"{phrase}\t{' '.join(sorted(words))}\n" for phrase, words in words_by_phrase.items())
        path.write_text("".join(lines), encoding="ascii")
