"""A table as texts, for the encoder and for tf-idf. No order of columns or data rows changes them."""

from __future__ import annotations

import re
from collections.abc import Iterable

import regex

from twinbench.core.table import Table
from twinbench.methods.features.cells import clipped, ranked
from twinbench.methods.features.columns.texts import column_text
from twinbench.methods.features.hashes import checksum
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.tables.outline import Outline, has_words
from twinbench.methods.tables.sketch.cells import named_header

COLUMN_TOKENS = 32
_MOST_COLUMNS, _COLUMN_VALUES, _NAME_WORDS = 8, 5, 8
_MOST_LABELS = 300
_COMPOUND = regex.compile(r"\w[\w-]*")
_INSIDE_SENTENCE = regex.compile(r"(?<![.:] )(?<!^)\b\w[\w-]*")
_DECIMAL = re.compile(r"(?<!\d)(\d+)\.(\d+)")


def column_texts(table: Table) -> list[str]:
    """Up to 8 columns, each as its name and commonest values. Tables with one header tend to pick alike."""
    named, texts = named_header(table), set()
    for header, *cells in table.columns:
        name = clipped(header, _NAME_WORDS) if header.strip() in named else ""
        if text := column_text(name, ranked(cells)[:_COLUMN_VALUES]):
            texts.add((checksum(name or text), text))
    return [text for _, text in sorted(texts)[:_MOST_COLUMNS]]


def word_views(table: Table, outline: Outline) -> dict[str, str]:
    """Lower-case words with spaces between, by the part of the table that they come from."""
    header, labels = ranked(named_header(table)), outline.labels[:_MOST_LABELS]
    heading = [*header, *_subheadings(table)]
    whole = [outline.caption, *header, *labels]
    proper_nouns = [word for word in _INSIDE_SENTENCE.findall(outline.caption) if word != word.lower()]
    decimals = _DECIMAL.findall(" ".join([*outline.labels, *outline.values]))
    return {
        "caption": _words([outline.caption]),
        "header": _words(header),
        "head": _words([outline.caption, *header]),
        "body": _words(labels),
        "whole": _words(whole),
        "names": _names(whole),
        "head names": _names([outline.caption, *heading]),
        "subject": _words([*proper_nouns, *heading]),
        # One word each, and 7.50 is 7.5.
        "numbers": " ".join(f"{units}p{fraction.rstrip('0')}" for units, fraction in decimals),
    }


def _words(texts: Iterable[str]) -> str:
    return " ".join(plain_words(" ".join(texts)))


def _names(texts: Iterable[str]) -> str:
    """The words of the names in these texts, such as COCO, ResNet-50 or p53."""
    return _words(
        word
        for word in _COMPOUND.findall(" ".join(texts))
        if word[1:] != word[1:].lower() or (word[0].isalpha() and any(map(str.isdigit, word)))
    )


def _subheadings(table: Table) -> list[str]:
    """In a table of measurements, the cells of rows that hold none: more header rows and section titles."""
    if not any(_DECIMAL.search("\n".join(row)) for row in table.body):
        return []
    wordy = (row for row in table.body if all(has_words(cell) or not re.search(r"\d", cell) for cell in row))
    return ranked(cell for row in wordy for cell in row)[:_MOST_LABELS]
