"""Other ways to name a column and to write its values, drawn at random."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from twinbench.methods.features.columns.headers import FUNCTION_WORDS, header_words, singular
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.values import read_column

FLAG_SPELLINGS = (("yes", "no"), ("Yes", "No"), ("Y", "N"), ("true", "false"), ("1", "0"))
_FILLERS = ("name", "value", "total", "code", "type", "number", "main", "current", "reported", "info")
_DATE_FORMATS = ("{0}-{1}-{2}", "{1}/{2}/{0}", "{2}/{1}/{0}", "{2}.{1}.{0}", "{0}-{1}-{2}T00:00:00")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")


class Disguiser:
    """Renames columns and rewrites their cells. All of its choices come from `random`."""

    def __init__(self, lexicon: Lexicon, random: Random) -> None:
        self._lexicon = lexicon
        self._random = random
        self._nouns_by_sense = defaultdict(list)
        for noun in lexicon.senses.phrases():
            for sense in lexicon.senses[noun]:
                self._nouns_by_sense[sense].append(noun)
        self._words_with_antonyms = lexicon.antonyms.phrases()

    def name(self, header: str, other_header: str) -> str:
        """Another name for the column. A word of `other_header` may be added, as a table's subject is."""
        words = header_words(header)
        if not words:
            return header
        ways = [
            self._with_synonym(words),
            self._with_synonym(words),
            [self._abbreviated(word) for word in words],
            self._as_initials(words),
            self._without_a_word(words),
            [*header_words(other_header)[:1], *words],
            [*words, self._random.choice(_FILLERS)],
        ]
        changed = [way for way in ways if way != words]
        return self._random.choice([" ", "_"]).join(self._random.choice(changed))

    def opposed_names(self, header: str) -> tuple[str, str]:
        """Names for two different columns: "old price" and "new price", or "price 1" and "price 2"."""
        if self._random.random() < 0.3:
            first, second = self._random.sample(range(1, 10), 2)
            return f"{header} {first}", f"{header} {second}"
        word = self._random.choice(self._words_with_antonyms)
        return f"{word} {header}", f"{self._random.choice(self._lexicon.antonyms[word])} {header}"

    def cells(self, cells: Sequence[str]) -> list[str]:
        """The same values as another program, or another person, might have written them."""
        column = read_column(cells)
        if column.kind == "date":
            style = self._random.choice(_DATE_FORMATS)
            dates = [_ISO_DATE.fullmatch(value) for value in column.values]
            return [
                style.format(*date.groups()) if date else cell
                for date, cell in zip(dates, cells, strict=True)
            ]
        if column.kind != "text":
            return list(column.values)
        categories = set(column.values)
        has_initials = len({value[:1] for value in categories}) == len(categories)
        if has_initials and 1 < len(categories) <= min(4, len(cells) - 1):
            return [cell[:1].upper() for cell in cells]
        return list(map(self._random.choice([str.lower, str.upper, str.title]), cells))

    def _with_synonym(self, words: list[str]) -> list[str]:
        """The words with a synonym in place of the whole name, or else of one of its words."""
        position = self._random.randrange(len(words))
        for start, stop in ((0, len(words)), (position, position + 1)):
            phrase = singular(" ".join(words[start:stop]))
            senses = self._lexicon.senses[phrase]
            if synonyms := sorted(
                {noun for sense in senses for noun in self._nouns_by_sense[sense]} - {phrase}
            ):
                return [*words[:start], *self._random.choice(synonyms).split(), *words[stop:]]
        return words

    def _abbreviated(self, word: str) -> str:
        if len(word) < 5:
            return word
        consonants = word[0] + re.sub("[aeiou]", "", word[1:])
        return self._random.choice([word[:3], word[:4], consonants, consonants[:3], word[:3] + word[-1]])

    def _as_initials(self, words: list[str]) -> list[str]:
        if len(words) == 2 and self._random.random() < 0.5:
            return [words[0][0] + words[1]]
        return ["".join(word[0] for word in words)] if len(words) > 1 else words

    def _without_a_word(self, words: list[str]) -> list[str]:
        position = self._random.randrange(len(words))
        rest = words[:position] + words[position + 1 :]
        return words if FUNCTION_WORDS.issuperset(rest) else rest
