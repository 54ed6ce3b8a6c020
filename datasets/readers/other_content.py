"""What a file holds beside one of its tables, and so what a copy of that table doesn't keep."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from zipfile import ZipFile

from xxhash import xxh3_128

from twinbench.core.problems import in_file, parsing, quoted
from twinbench.core.table import Table, clean
from twinbench.core.wording import counted
from twinbench.datasets.readers.files import (
    DOCUMENT_EXTENSIONS,
    MARKDOWN_EXTENSIONS,
    WORKBOOK_EXTENSIONS,
    format_of,
    read_file,
)
from twinbench.datasets.readers.input_file import InputFile

_EXTENSION = re.compile(
    "|".join(rf"{re.escape(each)}\b" for each in WORKBOOK_EXTENSIONS + DOCUMENT_EXTENSIONS), re.IGNORECASE
)
_WORD = re.compile(r"[^\W_]+")
_LATEX_MARKUP = re.compile(r"\\(?:begin|end)\{.*?\}(?:\[\w*\])?(?:\{[lcr|\s]*\})?|\\[A-Za-z]+")


class OtherContent(NamedTuple):
    """What a file holds beside a table. Two are equal only if their files are, byte for byte.

    Attributes:
        description: What follows the table's name in a sentence, such as "also has formulas".
        identity: The file's digest, and the table's part of it.
    """

    description: str
    identity: str


def may_have_other_content(name: str) -> bool:
    """Whether a path or a table's name is that of a workbook or a document. Nothing is read."""
    return _EXTENSION.search(name) is not None


def other_content(file: InputFile, part: str = "") -> OtherContent | None:
    """What a file holds beside its table `part`, or None if that is only the table's formatting."""
    with in_file(file.path):
        extension = format_of(file)
        if extension in WORKBOOK_EXTENSIONS:
            description = _in_workbook(file)
        elif extension in DOCUMENT_EXTENSIONS:
            description = _in_document(file._replace(part=part), extension)
        else:
            return None
        if not description:
            return None
        digest = xxh3_128()
        for block in file.blocks():
            digest.update(block)
    return OtherContent(description, f"{digest.hexdigest()}#{part}")


def _in_workbook(file: InputFile) -> str:
    from twinbench.datasets.readers.workbook import is_xlsx
    from twinbench.datasets.readers.xlsx import Workbook

    with file.open() as stream, parsing(file.extension[1:]):
        if not (stream.read(2) == b"PK" and is_xlsx(ZipFile(stream).infolist())):
            return "may have formulas or hidden sheets, which can't be read in its format"
        found = Workbook(ZipFile(stream)).other_content()
    return f"is in a workbook that also has {' and '.join(found)}" if found else ""


def _in_document(file: InputFile, extension: str) -> str:
    tables = [table for _, table in read_file(file)]
    if len(tables) > 1:
        return f"is in a file that also has {counted(len(tables) - 1, 'other table')}"
    word = _first_word_outside(tables[0], _text_of(file.text(), extension))
    return f"is in a file that also has other text, such as {quoted(word)}" if word else ""


def _first_word_outside(table: Table, text: str) -> str | None:
    inside = " ".join([table.caption, *map(" ".join, table.rows)])
    known = set(_WORD.findall(inside))
    # Markup may split one of the table's words, so a part of a word counts as inside too.
    words = dict.fromkeys(_WORD.findall(clean(text)))
    return next((word for word in words if word not in known and word not in inside), None)


def _text_of(document: str, extension: str) -> str:
    """All its words and addresses, without the markup."""
    if extension == ".tex":
        return _LATEX_MARKUP.sub(" ", document)
    if extension == ".json":
        try:
            return " ".join(_texts_in(json.loads(document, parse_int=str, parse_float=str, strict=False)))
        except json.JSONDecodeError:  # it has a row on each line, and nothing around them
            return ""
    if extension in MARKDOWN_EXTENSIONS:
        return re.sub(r"(?m)^Table: ", "", document)
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(document)
    page.strip_tags(["script", "style"])
    addresses = [node.attrs.get("href") or node.attrs.get("src") or "" for node in page.css("a, img")]
    return " ".join([page.root.text(separator=" ") if page.root else "", *addresses])


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
