"""The most that is accepted, and held, of a file or a table. docs/reference/files.md lists them."""

from typing import NamedTuple

from twinbench.core.errors import UserError

MAX_CELLS = 2_000_000  # in a table that is held whole, counting repeated and padded cells
MAX_CHARACTERS = 100_000_000  # likewise
MAX_FILE_CELLS = 20_000_000  # held for all of a file's tables
MAX_SHEET_CELLS = 10_000_000
MAX_MARKDOWN_CELLS = 250_000
MAX_COLUMNS = 100_000
MAX_FILE_BYTES = 128 * 2**20  # in a format that isn't streamed
MAX_MARKUP_BYTES = 16 * 2**20  # parsed into a tree, which takes many times the file's size
MAX_LINE_BYTES = 32 * 2**20
MAX_ROW_BYTES = 64 * 2**20  # of typed values, as in Parquet or from a database
MAX_UNPACKED_BYTES = 256 * 2**20  # beyond this, a file may expand only `MAX_EXPANSION` times
MAX_PARQUET_BYTES = 8 * 2**30  # likewise, for a format that stores a repeated value once
MAX_WORKBOOK_MEMORY_BYTES = 2**30  # for the process that reads an .xls or .xlsb
MAX_BATCH_MEMORY_BYTES = 2 * 2**30  # for unpacking one batch of a Parquet or Arrow file
MAX_VECTOR_BYTES = 8 * 2**30  # of the arrays in an .npz file, once unpacked
MAX_EXPANSION = 500
MAX_SPAN = 10_000  # the rows or the columns of one merged cell
MAX_NESTING = 100
_PADDING_PER_CELL = 100  # so much is always allowed, since real records can be sparse


class Cap(NamedTuple):
    """Which rows to keep. See `read_tables` and `one_table`.

    With `every_row`, a sample also keeps the whole table in a temporary file, for `spool.all_batches`.
    """

    max_rows: int | None = None
    every_row: bool = False


def check_limit(found: int, limit: int, what: str) -> None:
    """`what` is a plural, such as "cells". The caller adds the file's name to the message."""
    if found > limit:
        raise UserError(f"More than the limit of {limit:,} {what}. Split it, or leave it out.")


def check_size(cells: int, characters: int = 0) -> None:
    """Refuse a grid that is too large to hold whole."""
    check_limit(cells, MAX_CELLS, "cells")
    check_limit(characters, MAX_CHARACTERS, "characters")


def check_sheet(cells: int) -> None:
    """Refuse a sheet that is too large to hold before it is sampled."""
    check_limit(cells, MAX_SHEET_CELLS, "cells in a sheet")


def excess_padding(earlier: int, padded_cells: int, given_cells: int) -> int:
    """The cells so far that only pad short rows, beyond an allowance. Too many raise `UserError`.

    Args:
        earlier: What this returned for the rows before.
        padded_cells: The cells of the next rows, once they are padded.
        given_cells: The cells that the file gives for those rows.
    """
    excess = max(earlier + padded_cells - _PADDING_PER_CELL * given_cells, 0)
    check_limit(excess, MAX_CELLS, "cells that only pad short rows")
    return excess


def check_expansion(unpacked: int, packed: int, *, parquet: bool = False) -> None:
    """Refuse a small file that unpacks to far more than real data does."""
    always = MAX_PARQUET_BYTES if parquet else MAX_UNPACKED_BYTES
    check_limit(unpacked, max(always, MAX_EXPANSION * packed), "bytes once unpacked")


def check_span(size: int) -> None:
    """Refuse a merged cell that no real table has."""
    check_limit(size, MAX_SPAN, "rows or columns in one merged cell")


def check_nesting(depth: int) -> None:
    """Refuse a depth that would exhaust the stack."""
    check_limit(depth, MAX_NESTING, "levels of nesting")
