"""Markdown: pipe tables, and HTML tables among the text. Both are read as the page that they render to."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.markup import html_tables

# Inline markup is the slow part, so it is parsed only where it occurs.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": limits.MAX_NESTING + 2}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_TAGS = """a abbr b big blockquote br center cite code dd del details dfn div dl dt em font h[1-6] hr i img
    input ins kbd li mark nobr ol p picture pre q s samp small source span strike strong sub summary sup table
    tbody td th thead time tr tt u ul var wbr"""
_LAYOUT_TAG = re.compile(rf"</?({'|'.join(_TAGS.split())})[\s/>]|<!--", re.IGNORECASE)
_PANDOC_CAPTION = re.compile(r"([Tt]able)?:\s+")


def read_markdown(source: InputFile) -> Iterator[Table]:
    """Each table, in order."""
    text = source.text(limits.MAX_MARKUP_BYTES // 4)
    lines = text.split("\n")
    limits.check_limit(
        max(text.count("|") - len(lines), len(lines)), limits.MAX_MARKDOWN_CELLS, "cells or lines"
    )
    links: dict[str, Any] = {}
    tokens = _BLOCKS.parse(text, links)
    limits.check_nesting(max((token.level for token in tokens), default=0))
    page, start, row = [], 0, 0
    for position, token in enumerate(tokens):
        if token.type == "inline":
            page.append(_inline(token.content, links))
        elif token.type == "html_block" or (
            token.type == "code_block" and re.match(r"\s*</?t", token.content)
        ):
            page.append(token.content)  # after an empty line, the indented rows of a table count as code
        elif token.type == "tr_close":
            # The parser drops cells beyond the header's, which no other format does.
            line = re.sub(r"^(?:[\s>]|(?:[-*+]|\d+[.)])\s)*\|?", "", lines[(tokens[row].map or [0])[0]])
            if tokens[row + 1].tag == "td":
                extra = re.split(r"(?<!\\)\|", line)[(position - row) // 3 :]
                page += [f"<td>{_inline(cell, links)}</td>" for cell in extra if cell.strip()]
        elif token.type == "table_close":
            page.append(f"<caption>{_inline(_caption(tokens, start, position), links)}</caption></table>")
        elif token.nesting:
            start, row = position if token.tag == "table" else start, position if token.tag == "tr" else row
            page.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
    return html_tables("".join(page), source.cap)


def _caption(tokens: Sequence[Token], start: int, end: int) -> str:
    """Pandoc's `Table: ...` below the table; or else the heading or one-line paragraph just above it."""
    has_above = start > 2 and tokens[start - 1].type in ("heading_close", "paragraph_close")
    above = tokens[start - 2].content if has_above and "\n" not in tokens[start - 2].content else ""
    below = [token.type for token in tokens[end + 1 : end + 5]]
    # Between two tables, it belongs to the second if the first has one above it.
    if below[:1] == ["paragraph_open"] and not (below[3:] == ["table_open"] and _PANDOC_CAPTION.match(above)):
        above = tokens[end + 2].content if _PANDOC_CAPTION.match(tokens[end + 2].content) else above
    return above[marker.end() :] if (marker := _PANDOC_CAPTION.match(above)) else above


def _inline(text: str, links: dict[str, Any]) -> str:
    """As HTML. A picture gives its description, and a tag that HTML lacks, such as <unk>, is text."""
    if not re.search(r"[\\`*_\[<&~]", text):
        return text
    pieces = []
    for token in _INLINE.parseInline(text, links)[0].children or ():
        is_tag = token.type == "html_inline" and _LAYOUT_TAG.match(token.content)
        pieces.append(
            token.content if is_tag else " " if "break" in token.type else html.escape(token.content)
        )
    return "".join(pieces)
