"""What `hybrid` takes from each table, before any training data has a say."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context
from twinbench.core.table import Table
from twinbench.methods.encoders.sentence_encoder import SentenceEncoder
from twinbench.methods.features.cells import ranked
from twinbench.methods.tables.outline import MAX_TOKENS, Outline, has_words

# Letters and digits part, so that "CIFAR10" meets "CIFAR-10".
_WORD = re.compile(r"[^\W\d_]{2,}|\d+")
_COMPOUND = re.compile(r"\w[\w-]*")
_INSIDE_SENTENCE = re.compile(r"(?<![.:] )(?<!^)\b\w[\w-]*")
_DECIMAL = re.compile(r"(?<!\d)(\d+)\.(\d+)")


@dataclass(frozen=True)
class Reading:
    """By view, an entry for each table."""

    words: dict[str, list[str]]  # lower case, with a space between words
    embeddings: dict[str, Floats]  # (tables, 384); zero where the view is empty

    @classmethod
    def of(cls, tables: Sequence[Table], encoder: SentenceEncoder, context: Context) -> Reading:
        """With MiniLM's own vectors, even for text that it can't read."""
        outlines = [Outline.of(table) for table in tables]
        views = [_word_views(table, outline) for table, outline in zip(tables, outlines, strict=True)]
        sentences = {
            "caption": [outline.caption_text for outline in outlines],
            "grid": [outline.grid_text for outline in outlines],
            "whole": [outline.whole_text for outline in outlines],
        }
        texts = [text for view in sentences.values() for text in view]
        vectors = encoder.model_vectors(texts, context, MAX_TOKENS)
        vectors *= np.array([[bool(text)] for text in texts])
        return cls(
            {name: [view[name] for view in views] for name in views[0]},
            dict(zip(sentences, np.split(vectors, len(sentences)), strict=True)),
        )


def _word_views(table: Table, outline: Outline) -> dict[str, str]:
    whole = [outline.caption, *outline.header, *outline.labels]
    proper_nouns = [word for word in _INSIDE_SENTENCE.findall(outline.caption) if word != word.lower()]
    numbers = (_DECIMAL.findall(cell) for cell in (*outline.labels, *outline.values))
    return {
        "caption": _words([outline.caption]),
        "header": _words(outline.header),
        "body": _words(outline.labels),
        "whole": _words(whole),
        "names": _words(filter(_is_name, _COMPOUND.findall(" ".join(whole)))),
        "subject": _words([*proper_nouns, *outline.header, *_subheadings(table)]),
        # One word each, and 7.50 is 7.5.
        "numbers": " ".join(
            f"{units}p{decimals.rstrip('0')}" for found in numbers for units, decimals in found
        ),
    }


def _words(texts: Iterable[str]) -> str:
    return " ".join(_WORD.findall(" ".join(texts).lower()))


def _is_name(word: str) -> bool:
    """Such as COCO, ResNet or p53."""
    return word[1:] != word[1:].lower() or (word[0].isalpha() and any(map(str.isdigit, word)))


def _subheadings(table: Table) -> list[str]:
    """In a table of measurements, the cells of rows that hold none: more header rows and section titles."""
    if not any(_DECIMAL.search(cell) for row in table.body for cell in row):
        return []
    return ranked(cell for row in table.body if not any(map(_is_number, row)) for cell in row)


def _is_number(cell: str) -> bool:
    return not has_words(cell) and any(map(str.isdigit, cell))
