"""What tokenisers and models need to know of writing systems."""

import unicodedata
from functools import cache

import regex

# One or two Greek letters are notation, as in "μg" and "TNFα". Three make a Greek word.
_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Greek}\p{Common}]]|(?:\p{Greek}\p{M}*){3}", regex.V1)
# A letter, with its marks, of a script that puts no space between words. "ー" lengthens a Japanese vowel.
UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]\p{M}*"


def other_script(text: str) -> str | None:
    """The first script in the text other than Latin, such as "CYRILLIC" or "CJK". None if there is none."""
    found = None if text.isascii() else _OTHER_SCRIPT.search(text)
    return _script_of(found[0][0]) if found else None


def is_wide(character: str) -> bool:
    """Whether a character stands for a syllable or a word, as in Chinese, Japanese and Korean."""
    return unicodedata.east_asian_width(character) == "W"


@cache
def _script_of(letter: str) -> str:
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "UNKNOWN").split()[0]
