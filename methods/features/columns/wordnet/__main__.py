"""Write synonyms.txt from WordNet 3.0's database."""

import argparse
import re
from collections import defaultdict
from pathlib import Path

from twinbench.methods.features.columns.lexicon import SYNONYMS_FILE

_MOST_SENSES = 5  # WordNet lists a noun's meanings by falling frequency
_PLAIN_PHRASE = re.compile(r"[a-z]{2,}( [a-z]+){0,2}")


def synonym_lines(folder: Path, vocabulary: Path) -> list[str]:
    """A sorted line for each noun: the noun, a tab, and the ids of the meanings that it shares."""
    # Names of single people and places are instances, which "@i" marks. They don't name columns.
    data = (folder / "data.noun").read_text(encoding="ascii").splitlines()
    instances = {line.split()[0] for line in data if " @i " in line}

    nouns_by_sense = defaultdict(set)
    for line in (folder / "index.noun").read_text(encoding="ascii").splitlines():
        if line.startswith(" "):  # the licence
            continue
        lemma, _, sense_count, *rest = line.split()
        noun = re.sub("[_-]", " ", lemma)
        if _PLAIN_PHRASE.fullmatch(noun):
            for sense in set(rest[-int(sense_count) :][:_MOST_SENSES]) - instances:
                nouns_by_sense[sense].add(noun)

    # A meaning is kept if it has a name of one everyday word, which leaves out most species and chemicals.
    everyday = set(vocabulary.read_text(encoding="utf-8").split())
    shared = [nouns for _, nouns in sorted(nouns_by_sense.items()) if len(nouns) > 1 and nouns & everyday]
    senses_by_noun = defaultdict(list)
    for number, nouns in enumerate(shared):
        for noun in nouns:
            senses_by_noun[noun].append(str(number))
    return sorted(f"{noun}\t{' '.join(senses)}" for noun, senses in senses_by_noun.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="WordNet's database, such as /usr/share/wordnet")
    parser.add_argument("vocabulary", type=Path, help="The vocab.txt of all-MiniLM-L6-v2")
    arguments = parser.parse_args()
    lines = synonym_lines(arguments.folder, arguments.vocabulary)
    SYNONYMS_FILE.write_text("\n".join(lines) + "\n", encoding="ascii")
