"""Words in any script. Latin text follows the rule of Keras's tokenizer, which both papers use."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

import regex

from twinbench.methods.features.scripts import UNSPACED_LETTER, other_script

_SEPARATORS = str.maketrans(dict.fromkeys('!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~', " "))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_EAST_ASIAN_FORM = re.compile("[\u3000-\u303f\uff01-\uffee]")
# Arabic and Hebrew words are the same with or without their vowel signs, and however far they are stretched.
_OPTIONAL = regex.compile(r"[[\u0591-\u05c7\u064b-\u065f\u0670]&&\p{M}]|\u0640", regex.V1)
_PUNCTUATION = regex.compile(r"[[\p{P}\u200b]--\p{ASCII}]", regex.V1)
_UNSPACED_LETTER = regex.compile(UNSPACED_LETTER)
_UNSPACED_RUN = regex.compile(f"(?:{UNSPACED_LETTER})+")
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*|\p{N}+")


def tokenize(text: str) -> list[str]:
    """The words of a text in any script: the `keras_words` of `spaced(text)`."""
    return keras_words(spaced(text))


def keras_words(text: str) -> list[str]:
    """The words in lower case, split at white space and at ASCII punctuation other than the apostrophe."""
    return text.lower().translate(_SEPARATORS).split()


def plain_words(text: str) -> list[str]:
    """The runs of letters, with their marks, and the runs of digits of `spaced(text)`, in lower case."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words: list[str] = _WORD.findall(spaced(text).lower())
    return words


def split_camel_case(text: str) -> str:
    """The text with a space between the words of `orderItems` or `XMLFile`. `IDs` stays whole."""
    split: str = _CAMEL_CASE.sub(" ", text)
    return split


def character_ngrams(text: str, size: int) -> list[str]:
    """Every run of `size` characters, in order. A shorter text has none."""
    return [text[start : start + size] for start in range(len(text) - size + 1)]


def without_accents(text: str) -> str:
    """Take the accents off the Latin letters of a composed (NFC) text. Other scripts keep their marks."""
    return text if text.isascii() else "".join(map(_plain_letter, text))


@lru_cache(maxsize=2**12)
def _plain_letter(character: str) -> str:
    base = unicodedata.normalize("NFKD", character)[0]
    return base if character.isalpha() and base.isascii() and base.isalpha() else character


def spaced(text: str) -> str:
    """The text with spaces between its words, whatever its script. ASCII characters stay as they are.

    Latin text is only composed (NFC). In other scripts, punctuation becomes a space and variant forms become
    plain ones. Chinese, Japanese, Thai and their like become overlapping pairs of letters, which needs no
    dictionary: "湖北省" gives "湖北" and "北省".
    """
    if text.isascii():
        return text
    return _NOT_ASCII.sub(lambda run: _spaced_run(run[0]), unicodedata.normalize("NFC", text))


@lru_cache(maxsize=2**15)
def _spaced_run(run: str) -> str:
    if not (other_script(run) or _EAST_ASIAN_FORM.search(run)):
        return run
    plain = _PUNCTUATION.sub(" ", _OPTIONAL.sub("", unicodedata.normalize("NFKC", run)))
    paired: str = _UNSPACED_RUN.sub(_letter_pairs, plain)
    return paired


def _letter_pairs(run: regex.Match[str]) -> str:
    letters = _UNSPACED_LETTER.findall(run[0])
    return f" {' '.join(map(''.join, pairwise(letters))) or run[0]} "
