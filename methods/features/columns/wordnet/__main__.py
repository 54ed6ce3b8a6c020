"""Write synonyms.txt and antonyms.txt from WordNet 3.0's database."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from twinbench.methods.features.columns.wordnet import ANTONYMS_FILE, SYNONYMS_FILE, WordList

# WordNet lists a word's meanings by falling frequency. These many of them are read.
_SYNONYM_SENSES, _ANTONYM_SENSES = 5, 3
_PLAIN_PHRASE = re.compile(r"[a-z]{2,}( [a-z]+){0,2}")
_ANTONYM_POINTER = re.compile(r" ! (\d{8}) ")
_CLIPPED_LETTERS = 3
_ANIMALS_PLANTS_AND_SUBSTANCES = ("05", "20", "27")  # among WordNet's lexicographer files


def senses_by_noun(folder: Path, everyday: set[str]) -> dict[str, list[str]]:
    """For each noun, the meanings that it shares with another, numbered from 0."""
    # Names of single people and places are instances, which "@i" marks. They don't name columns.
    lines = list(_lines(folder / "data.noun"))
    instances = {line.split()[0] for line in lines if " @i " in line}
    of_nature = {line.split()[0] for line in lines if line.split()[1] in _ANIMALS_PLANTS_AND_SUBSTANCES}
    found = _words_by_sense(folder, "noun", _SYNONYM_SENSES)

    def is_everyday(sense: str) -> bool:
        """Whether a name of it has only everyday words. Most species have one, so theirs must be one word."""
        names = found[sense]
        if sense in of_nature:
            return bool(names & everyday)
        return any(everyday.issuperset(name.split()) for name in names)

    kept = [
        sense for sense in sorted(found.keys() - instances) if len(found[sense]) > 1 and is_everyday(sense)
    ]
    senses = defaultdict(list)
    for number, sense in enumerate(kept):
        for noun in found[sense]:
            senses[noun].append(str(number))
    return senses


def antonyms_by_word(folder: Path, everyday: set[str]) -> dict[str, set[str]]:
    """For each everyday noun and adjective, the everyday words of the opposite meanings."""
    antonyms = defaultdict(set)
    for part in ("noun", "adj"):
        words = _words_by_sense(folder, part, _ANTONYM_SENSES)
        for line in _lines(folder / f"data.{part}"):
            opposites = {word for sense in _ANTONYM_POINTER.findall(line) for word in words[sense]}
            for pair in product(words[line.split()[0]] & everyday, opposites & everyday):
                # Headers often clip long words, as in "dec" and "inc".
                clipped = [word[:_CLIPPED_LETTERS] for word in pair]
                for first, second in (pair, clipped) if min(map(len, pair)) > 5 else (pair,):
                    if first != second and {first, second} <= everyday:
                        antonyms[first].add(second)
                        antonyms[second].add(first)
    return antonyms


def _words_by_sense(folder: Path, part: str, most_senses: int) -> dict[str, set[str]]:
    words = defaultdict(set)
    for line in _lines(folder / f"index.{part}"):
        lemma, _, sense_count, *rest = line.split()
        phrase = re.sub("[_-]", " ", lemma)
        if _PLAIN_PHRASE.fullmatch(phrase):
            for sense in rest[-int(sense_count) :][:most_senses]:
                words[sense].add(phrase)
    return words


def _lines(path: Path) -> Iterator[str]:
    """The lines of a database file, without the licence, which is indented."""
    return (line for line in path.read_text(encoding="ascii").splitlines() if not line.startswith(" "))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="WordNet's database, such as /usr/share/wordnet")
    parser.add_argument("vocabulary", type=Path, help="The vocab.txt of all-MiniLM-L6-v2: the everyday words")
    arguments = parser.parse_args()
    vocabulary = set(arguments.vocabulary.read_text(encoding="utf-8").split())
    WordList.write(SYNONYMS_FILE, senses_by_noun(arguments.folder, vocabulary))
    WordList.write(ANTONYMS_FILE, antonyms_by_word(arguments.folder, vocabulary))
