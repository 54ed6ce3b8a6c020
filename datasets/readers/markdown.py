"""Markdown: pipe tables, and HTML tables among the text."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from twinbench.core.problems import LineError, on_line
from twinbench.core.table import Table
from twinbench.datasets.readers.limits import MAX_MARKDOWN_CELLS, MAX_NESTING, check_limit, check_nesting
from twinbench.datasets.readers.tidy import tidy_tables

# Inline markup is the slow part, so it is parsed only where it occurs in a cell or a caption.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_MARKUP = re.compile(r"[\\`*_\[<&~]")
_STYLE_TAG = re.compile(r"</?(a|b|i|u|s|em|strong|sub|sup|span|code|small)(\s[^>]*)?>|<!--", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_PANDOC_CAPTION = re.compile(r"([Tt]able)?:\s+")


def read_markdown(text: str) -> Iterator[Table]:
    lines = text.split("\n")
    check_limit(
        max(text.count("|") - len(lines), len(lines)), MAX_MARKDOWN_CELLS, "cells or lines of Markdown"
    )
    tokens = _BLOCKS.parse(text)
    check_nesting(max((token.level for token in tokens), default=0))
    start = 0
    for place, token in enumerate(tokens):
        if token.type == "table_open":
            start = place
        elif token.type == "table_close":
            with on_line(_line(tokens[start]) + 1):
                found = tidy_tables(_rows(tokens[start:place], lines), _caption(tokens, start, place))
            yield from found
        elif token.type == "html_block" and "<table" in token.content.lower():
            yield from _html_tables(token)


def _line(token: Token) -> int:
    return token.map[0] if token.map else 0


def _html_tables(block: Token) -> Iterator[Table]:
    from twinbench.datasets.readers.markup import read_html

    html, line = block.content, _line(block)
    if "</table" not in html.lower():
        raise LineError(line + 1, "An empty line cuts this HTML table short. Remove it, or close the table.")
    try:
        yield from read_html(html)
    except LineError as error:
        raise LineError(line + (error.line or 1), error.cause) from error


def _rows(tokens: Sequence[Token], lines: list[str]) -> Iterator[list[str]]:
    cells: list[str] = []
    line = ""
    for token in tokens:
        if token.type == "tr_open":
            cells, line = [], lines[_line(token)]
        elif token.type == "inline":
            cells.append(token.content)
        elif token.type == "tr_close":
            # The parser drops cells beyond the header's, which no other format does.
            typed = escapedSplit(line.lstrip("> \t").removeprefix("|"))
            yield [_plain(cell.strip()) for cell in cells + typed[len(cells) :]]


def _caption(tokens: Sequence[Token], start: int, end: int) -> str:
    """Pandoc's `Table: ...` below the table; or else the heading or one-line paragraph just above it."""
    below = tokens[end + 1 : end + 4]
    if len(below) == 3 and below[0].type == "paragraph_open":
        marker = _PANDOC_CAPTION.match(below[1].content)
        # Between two tables, it belongs to the second if the first has one above it.
        before_table = [token.type for token in tokens[end + 4 : end + 5]] == ["table_open"]
        if marker and not (before_table and _PANDOC_CAPTION.match(_text_above(tokens, start))):
            return _plain(below[1].content[marker.end() :])
    above = _text_above(tokens, start)
    marker = _PANDOC_CAPTION.match(above)
    return _plain(above[marker.end() :] if marker else above)


def _text_above(tokens: Sequence[Token], start: int) -> str:
    if start < 3 or tokens[start - 1].type not in ("heading_close", "paragraph_close"):
        return ""
    text = tokens[start - 2].content
    return "" if "\n" in text else text


def _plain(source: str) -> str:
    if not _MARKUP.search(source):
        return source
    return "".join(_token_text(token) for token in _INLINE.parseInline(source)[0].children or ())


def _token_text(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " "
    if token.type == "html_inline" and _LINE_BREAK.match(token.content):
        return "\n"
    return "" if token.type == "html_inline" and _STYLE_TAG.match(token.content) else token.content
