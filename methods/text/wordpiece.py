"""BERT's uncased WordPiece tokenizer.

The tokenizers library has no encoding call that exists both before and after its 1.0, and
sentence-transformers needs the older one. The tests hold this module to the library's output.
"""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

_SPECIAL = re.compile(r"(\[(?:PAD|UNK|CLS|SEP|MASK)\])")
_LONGEST_WORD = 100
_CJK = (
    (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x2A6DF),
    (0x2A700, 0x2B81F), (0x2B920, 0x2CEAF), (0x2F800, 0x2FA1F),
)  # fmt: skip


class _Normaliser(dict[int, str]):
    """A table for str.translate: no accents, capitals or controls; spaces round what stands alone."""

    def __missing__(self, code: int) -> str:
        self[code] = self._normalise(chr(code))
        return self[code]

    @staticmethod
    def _normalise(character: str) -> str:
        if character in "\t\n\r":
            return " "
        if character == "\ufffd" or unicodedata.category(character) in ("Cc", "Cf", "Co", "Cs"):
            return ""
        parts = unicodedata.normalize("NFD", character)
        if any(first <= ord(character) <= last for first, last in _CJK):
            return f" {parts} "
        return "".join(
            f" {part} "
            if part in string.punctuation or unicodedata.category(part)[0] == "P"
            else part.lower()
            for part in parts
            if unicodedata.category(part) != "Mn"
        )


_NORMALISER = _Normaliser()


class WordPiece:
    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = tuple(pieces)
        self._ids = {piece: number for number, piece in enumerate(pieces)}
        self._longest_piece = max(map(len, pieces))
        self.unknown, self.start, self.end = (self._ids[name] for name in ("[UNK]", "[CLS]", "[SEP]"))

    def split(self, texts: Iterable[str], limit: int | None = None) -> list[list[int]]:
        """The ids of each text's first `limit` pieces, without start and end marks."""
        seen: dict[str, list[int]] = {}
        return [list(islice(self._split_text(text, seen), limit)) for text in texts]

    def _split_text(self, text: str, seen: dict[str, list[int]]) -> Iterator[int]:
        for place, part in enumerate(_SPECIAL.split(text)):
            for word in [part] if place % 2 else part.translate(_NORMALISER).split():
                if word not in seen:
                    seen[word] = self._split_word(word)
                yield from seen[word]

    def _split_word(self, word: str) -> list[int]:
        """Greedily, the longest piece first."""
        if len(word) > _LONGEST_WORD:
            return [self.unknown]
        ids, start, mark = [], 0, ""
        while start < len(word):
            for end in range(min(len(word), start + self._longest_piece), start, -1):
                if (number := self._ids.get(mark + word[start:end])) is not None:
                    break
            else:
                return [self.unknown]
            ids.append(number)
            start, mark = end, "##"
        return ids
