"""The most that the readers accept. docs/own-data.md lists the same figures."""

from twinbench.core.errors import UserError

MAX_FILE_BYTES = 128 * 2**20
MAX_MARKUP_BYTES = 16 * 2**20  # parsed into a tree, which takes many times the file's size
MAX_MARKDOWN_BYTES = 4 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20  # what an xlsx or Parquet file expands to
MAX_CELLS = 2_000_000  # in a table, counting repeated and padded cells
MAX_MARKDOWN_CELLS = 250_000
MAX_FILE_CELLS = 20_000_000  # in all of a file's tables
MAX_CHARACTERS = 100_000_000  # counting repeated cells
MAX_SPAN = 10_000  # the rows or the columns of one merged cell
MAX_NESTING = 100


def check_limit(found: int, limit: int, what: str) -> None:
    """`what` is a plural, such as "cells". The caller adds the file's name to the message."""
    if found > limit:
        raise UserError(f"More than the limit of {limit:,} {what}. Split it, or leave it out.")


def check_cells(count: int) -> None:
    check_limit(count, MAX_CELLS, "cells")


def check_separators(count: int) -> None:
    """A quick bound before parsing. It is loose, since a separator may be part of a cell's text."""
    check_cells(count // 4)


def check_characters(count: int) -> None:
    check_limit(count, MAX_CHARACTERS, "characters")


def check_span(size: int) -> None:
    check_limit(size, MAX_SPAN, "rows or columns in one merged cell")


def check_nesting(depth: int) -> None:
    check_limit(depth, MAX_NESTING, "levels of nesting")
