"""The words of a column's name, and the ways in which people shorten them."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import combinations

import regex

from twinbench.methods.features.tokens import plain_words, split_camel_case

MOST_WORDS = 12
FUNCTION_WORDS = frozenset(["a", "and", "at", "by", "for", "in", "of", "on", "per", "the", "to"])
_PLACEHOLDER = re.compile(r"(column|col|field|unnamed|var|v)[ _:.]*\d+|\d{0,3}", re.IGNORECASE)
_LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")
_VOWELS = re.compile("[aeiou]")
_MOST_CHARACTERS = 200
_MOST_CONSONANTS = 4


def is_placeholder(header: str) -> bool:
    """Whether a header is empty or only numbers its column, as "Column 3", "V1" and "Unnamed: 0" do."""
    return bool(_PLACEHOLDER.fullmatch(header.strip()))


def header_words(header: str) -> list[str]:
    """A header's words in any script, in lower case. Camel case is split, and Latin letters lose accents."""
    text = header[:_MOST_CHARACTERS]
    if not text.isascii():
        text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
    # A header of symbols alone, such as "#" or "%", is its own word.
    return (plain_words(split_camel_case(text)) or text.split())[:MOST_WORDS]


def singular(word: str) -> str:
    """The word without an English plural ending. It needn't be a real word, only the same for both forms."""
    if len(word) > 4 and word.endswith("ies"):
        return f"{word[:-3]}y"
    if word.endswith(("sses", "xes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def short_forms(word: str) -> set[str]:
    """How a word may be abbreviated: its start ("cust"), with its end ("dept"), or consonants ("qty")."""
    if len(word) < 4 or not word.isalpha():
        return set()
    forms = {word[:length] for length in range(2, 7)}
    forms |= {word[:length] + word[-1] for length in range(1, 5)}
    consonants = _VOWELS.sub("", word[1:])
    forms |= {word[0] + consonants[:length] for length in (2, 3, len(consonants))}
    # Consonants may be skipped in the middle, but then the last one stays.
    middle, last = consonants[:-1][:_MOST_CONSONANTS], consonants[-1:]
    for length in (1, 2):
        forms.update(word[0] + "".join(letters) + last for letters in combinations(middle, length))
    return forms - {word}


def acronyms(words: Sequence[str]) -> set[str]:
    """How a run of words may be written as one: by initials ("bmi"), or in part ("fname")."""
    meaningful = [word for word in words if word not in FUNCTION_WORDS]
    if len(meaningful) < 2:
        return set()
    forms = {"".join(word[0] for word in each) for each in (words, meaningful)}
    if len(meaningful) == 2:
        first, second = meaningful
        forms |= {first[:length] + second for length in (1, 3, 4)}
        # In English, "origin country" is also "country of origin".
        forms.add(f"{second[0]}o{first[0]}")
    return forms
