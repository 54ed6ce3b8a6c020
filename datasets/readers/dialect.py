"""How a delimited file separates and quotes its cells, and the rows that this gives."""

import csv
import io
import re
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple, TypeAlias

from twinbench.core.problems import LineError
from twinbench.datasets import limits
from twinbench.datasets.readers.cells import NUMBER
from twinbench.datasets.readers.tidy import MAX_TITLE_ROWS

Rows: TypeAlias = list[tuple[int, list[str]]]  # each with the index of the line that it starts on

SEPARATORS = ("\t", ",", ";", "|")
NO_SEPARATOR = "\x1f"
_PUNCTUATION = re.compile(r"[,;] |\[[^][]*\]|\([^()]*\)")
_ONE_VALUE = re.compile(r"\W?([\d.]+,\d+|\d{1,3}(,\d{3})+[.\d]*)\W?|\d\d? \w+ \d{4}|[^\W\d]+ \d\d?,? \d{4}")
# A number with a decimal comma or with commas between thousands, or a web address with a query.
_HOLDS_SEPARATORS = re.compile(
    r"\W?(\d{1,3}(\.\d{3})*|\d+),\d+\W?|\W?\d{1,3}(,\d{3})+(\.\d+)?|\w+://[^\s,;|]+(;\w+=\w*)*"
)
_LIST_UNTIDINESS = 0.25  # of a cell such as "red;blue", whose pieces are alike
_SINGLE_QUOTED = re.compile(r"(?:^|(?<=[,;\t|])) *'(?:[^'\\]|''|\\.)*+'(?=[,;\t|]|$)")
_WORD_OR_DOUBLE_QUOTE = re.compile(r'"|(?!NULL|NA)\b[^\W\d]{2}')
_PROSE_WEIGHT = 0.25  # of a row that holds the separator only as punctuation

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))


class _Parsed(NamedTuple):
    """One attempt at some lines."""

    rows: Rows
    lines_read: int  # the others belong to a row that is still open
    faults: int  # lines with a stray quote, and rows of an unusual width


class Dialect(NamedTuple):
    """A file's separator and quote. How quotes are escaped is found for each block of the file anew."""

    separator: str
    quote: str = '"'
    width: int = 1  # of most rows
    start: int = 0  # the first line of that width

    def rows(self, text: str, last: bool = True) -> tuple[Rows, str]:
        """The text's rows, and the lines of a row that is still open unless the text is the file's last."""
        limits.check_limit(text.count(self.separator), limits.MAX_CELLS, "cells in a few lines")
        return self._rows(text, last)

    def all_rows(self, text: str) -> Rows:
        """The rows of a file that is held whole, as a file of labels is."""
        limits.check_limit(text.count(self.separator), limits.MAX_SHEET_CELLS, "cells")
        return self._rows(text, last=True)[0]

    def _rows(self, text: str, last: bool) -> tuple[Rows, str]:
        lines = io.StringIO(text).readlines()
        if self.separator == " ":
            lines = [f"{line.strip()}\n" for line in lines]
        parsed = self._parse(lines, last)
        if parsed.faults and f"\\{self.quote}" in text:  # as MySQL, PHP and Spark write
            escaped = self._parse(self._with_lone_backslashes_doubled(lines), last, escape="\\")
            if escaped.faults < parsed.faults:
                parsed = escaped
        if len(parsed.rows) < len(lines) and self.has_row_on_each_line(text):
            return [(number, self._split(line)) for number, line in enumerate(lines)], ""
        return parsed.rows, "".join(lines[parsed.lines_read :])

    def has_row_on_each_line(self, text: str) -> bool:
        """Whether every line has a whole row's separators, so that quotes which seem to join lines are text.

        Commas and semicolons are common in cells, so it takes more of them to show that.
        """
        least_width = 2 if self.separator in "\t|" else 4
        counts = (line.count(self.separator) for line in text.split("\n") if line)
        return self.width >= least_width and all(count == self.width - 1 for count in counts)

    def _with_lone_backslashes_doubled(self, lines: list[str]) -> list[str]:
        """A backslash is text unless a quote or another backslash follows it."""
        backslash = re.compile(rf"(\\[\\{self.quote}])|\\")
        return [backslash.sub(lambda found: found[1] or r"\\", line) for line in lines]

    def _parse(self, lines: list[str], last: bool, escape: str | None = None) -> _Parsed:
        """The csv module reads on until a quote is out of place. That one line is then split by `_split`."""
        options = {"delimiter": self.separator, "quotechar": self.quote, "escapechar": escape}
        rows: Rows = []
        start = stray_quotes = lines_read_twice = 0
        while start < len(lines):
            first = start
            rest = map(lines.__getitem__, range(first, len(lines)))  # a slice would copy them each time
            reader = csv.reader(rest, skipinitialspace=True, strict=True, **options)  # type: ignore[arg-type]
            try:
                for row in reader:
                    rows.append((start, row))
                    start = first + reader.line_num
            except csv.Error as error:
                if not last and "end of data" in str(error):
                    break
                stray_quotes += 1
                lines_read_twice += first + reader.line_num - start
                if lines_read_twice > 10 * len(lines) + 1000:
                    raise LineError(None, "Too many quotes are never closed. Close or remove them.") from None
                rows.append((start, self._split(lines[start])))
                start += 1
        ragged_rows = sum(len(row) not in (0, self.width) for _, row in rows)
        return _Parsed(rows, start, stray_quotes + ragged_rows)

    def _split(self, line: str) -> list[str]:
        """The cells of one line. A quote that closes no cell on this line is text."""
        mark, quote = re.escape(self.separator), self.quote
        quoted_cell = f" *+{quote}((?:[^{quote}]++|{quote * 2})*+){quote} *+{mark}"
        bare_cell = f"([^{mark}]*+){mark}"
        found = re.findall(f"{quoted_cell}|{bare_cell}", line.removesuffix("\n") + self.separator)
        return [inside.replace(quote * 2, quote) or bare for inside, bare in found]


class _Fit(NamedTuple):
    """A dialect that makes columns of a sample, and how well."""

    dialect: Dialect
    is_rectangular: bool
    score: float

    @property
    def rank(self) -> tuple[bool, float]:
        return self.is_rectangular, self.score


def find_dialect(sample: str) -> Dialect:
    """The dialect under which the most rows are equally long. Notes above them don't count."""
    lines = sample.split("\n")
    quote = "'" if "'" in sample and _has_single_quoted_cells(lines[-20:]) else '"'
    fits = _fits([each for each in SEPARATORS if each in sample], quote, sample, lines)
    if not fits and " " in sample:
        fits = _fits([" "], quote, sample, lines)
    if not fits:
        return Dialect(NO_SEPARATOR, quote)

    best_rank = max(fit.rank for fit in fits)
    tied = [fit.dialect for fit in fits if fit.rank == best_rank]
    first = tied[0]
    for fit in fits:
        if _follows_notes(fit.dialect, first, lines):
            return fit.dialect
    if len(tied) == 1 or first.separator == "\t":
        return first
    table = "\n".join(lines[first.start :])
    separators = "".join(dialect.separator for dialect in tied)
    return min(tied, key=lambda dialect: _untidiness(dialect, table, separators))


def _has_single_quoted_cells(lines: Sequence[str]) -> bool:
    """Whether most lines have cells in single quotes, and no words or double quotes outside those."""
    filled = [line for line in lines if line]
    quoted_lines = 0
    for line in filled:
        outside, quoted_cells = _SINGLE_QUOTED.subn("", line)
        if quoted_cells and not _WORD_OR_DOUBLE_QUOTE.search(outside):
            quoted_lines += 1
    return 2 * quoted_lines > len(filled)


def _untidiness(dialect: Dialect, text: str, separators: str) -> float:
    """How much the cells look like several that are joined by another of the separators, from 0 to 1."""
    cells = [cell.strip() for _, row in dialect.rows(text)[0] for cell in row]
    total = 0.0
    for cell in cells:
        if _HOLDS_SEPARATORS.fullmatch(cell) or all(is_prose(cell, each) for each in separators):
            continue
        pieces = re.split(f"[{separators}]", cell)
        shapes = {re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", piece)) for piece in pieces}
        total += 1 if len(shapes) > 1 else _LIST_UNTIDINESS
    return total / max(len(cells), 1)


def is_prose(line: str, separator: str) -> bool:
    """Whether the line holds the separator only as punctuation, if at all."""
    return separator not in _PUNCTUATION.sub("", line)


def _fits(separators: Sequence[str], quote: str, sample: str, lines: list[str]) -> list[_Fit]:
    """A fit for each of the separators that makes columns."""
    fits = (_fit(Dialect(separator, quote), sample, lines) for separator in separators)
    return [fit for fit in fits if fit is not None]


def _fit(dialect: Dialect, sample: str, lines: list[str]) -> _Fit | None:
    """The dialect with its table's width and first line. None if it makes no columns."""
    numbered = [(line, row) for line, row in dialect.rows(sample)[0] if len(row) > 1 or "".join(row).strip()]
    rows = [row for _, row in numbered]
    first_lines = [lines[line] for line, _ in numbered]
    widths = [len(row) for row in rows]
    split = [position for position, width in enumerate(widths) if width > 1]
    if not split:
        return None
    header_is_split = split[0] == 0
    if not header_is_split and all(_ONE_VALUE.fullmatch(first_lines[each].strip()) for each in split):
        return None  # one column of numbers or dates that hold the separator

    weights = [_PROSE_WEIGHT if is_prose(line, dialect.separator) else 1 for line in first_lines]
    score, width, start = max(_score(widths, weights, each) for each in set(widths) - {1})
    if dialect.separator == " ":
        is_table = _is_spaced_table(rows[start:])
    elif header_is_split:
        # Not one column whose name alone holds the separator, as punctuation.
        is_table = len(split) > 1 or weights[0] == 1 or len(rows) == 1
    else:
        # Notes above a table, or one name above cells such as "Moss, Ana"?
        fewest = max((len(rows) - start) / 2, 1 if dialect.separator == "," else 2)
        has_enough_rows = start <= MAX_TITLE_ROWS and sum(each >= start for each in split) >= fewest
        is_all_prose = all(weights[each] == _PROSE_WEIGHT for each in split)
        is_table = has_enough_rows and (not is_all_prose or _has_numbers([rows[each] for each in split]))
    if not is_table:
        return None
    return _Fit(dialect._replace(width=width, start=numbered[start][0]), len(set(widths)) == 1, score)


def _score(widths: Sequence[int], weights: Sequence[float], width: int) -> tuple[float, int, int]:
    """How well the rows make a table of this width, with the width and the table's first row.

    From there on, a row of that width counts in full, another that is split half, and the rest against it.
    """
    alike = [position for position, each in enumerate(widths) if each == width]
    start = max(alike, key=weights.__getitem__)
    shares = [1 if each == width else 0.5 if each > 1 else -0.5 for each in widths]
    return sum(map(mul, shares[start:], weights[start:])), width, start


def _is_spaced_table(rows: Sequence[list[str]]) -> bool:
    """Whether rows that were split at spaces are columns, and not phrases."""
    header, *body = rows
    if any(len(row) != len(header) for row in body) or not _has_numbers(rows):
        return False
    if len(header) > 2 or all(NUMBER.fullmatch(cell) for row in body for cell in row):
        return True
    # Not "Room 1" and "Room 2", nor "7 May".
    return len({row[0] for row in body}) > 1 and not NUMBER.fullmatch(body[0][0])


def _follows_notes(dialect: Dialect, rival: Dialect, lines: list[str]) -> bool:
    """Whether it makes a table of the last lines, below notes that the rival would take for the table."""
    above, below = lines[rival.start : dialect.start], lines[dialect.start :]
    if not above or rival.separator in below[0] or is_prose(below[0], dialect.separator):
        return False
    widths = [len(row) for _, row in dialect.rows("\n".join(below))[0] if row]
    are_notes = dialect.width > rival.width or all(is_prose(line, rival.separator) for line in above)
    return are_notes and len(widths) > 2 and set(widths) == {dialect.width}


def _has_numbers(rows: Sequence[list[str]]) -> bool:
    """Whether these are numbers alone, or names above a column of numbers."""
    header, *body = [[bool(NUMBER.fullmatch(cell.strip())) for cell in row] for row in rows]
    columns = [all(column) for column in zip(*body, strict=False)]
    return any(columns) and (all(columns) or not any(header))
