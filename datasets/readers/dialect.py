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

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))


class Dialect(NamedTuple):
    """Each block of a file has its own way of escaping quotes, since the first may come anywhere."""

    separator: str
    quote: str = '"'
    width: int = 1  # of most rows
    start: int = 0  # the first line of that width

    def rows(self, text: str, last: bool = True) -> tuple[Rows, str]:
        """Also the lines of a row that is still open, unless the text is the file's last."""
        limits.check_limit(text.count(self.separator), limits.MAX_CELLS, "cells in a few lines")
        lines = io.StringIO(text).readlines()
        lines = [f"{line.strip()}\n" for line in lines] if self.separator == " " else lines
        rows, done, faults = self._parse(lines, last)
        if faults and f"\\{self.quote}" in text:  # as MySQL, PHP and Spark write
            escape = re.compile(rf"(\\[\\{self.quote}])|\\")
            escaped = self._parse([escape.sub(lambda at: at[1] or r"\\", line) for line in lines], last, "\\")
            rows, done, faults = min((rows, done, faults), escaped, key=lambda parsed: parsed[2])
        if len(rows) < len(lines) and self.has_row_on_each_line(text):
            return [(number, self._split(line)) for number, line in enumerate(lines)], ""
        return rows, "".join(lines[done:])

    def has_row_on_each_line(self, text: str) -> bool:
        """Then quotes that seem to join lines are text. Commas are too common in cells to show it alone."""
        counts = (line.count(self.separator) for line in text.split("\n") if self.separator in line or line)
        telling = self.width > (1 if self.separator in "\t|" else 3)
        return telling and all(count == self.width - 1 for count in counts)

    def _parse(self, lines: list[str], last: bool, escape: str | None = None) -> tuple[Rows, int, int]:
        rows: Rows = []
        start = strays = lines_read_twice = 0
        while (first := start) < len(lines):
            rest = map(lines.__getitem__, range(first, len(lines)))
            options = {"delimiter": self.separator, "quotechar": self.quote, "escapechar": escape}
            reader = csv.reader(rest, skipinitialspace=True, strict=True, **options)  # type: ignore[arg-type]
            try:
                for row in reader:
                    rows.append((start, row))
                    start = first + reader.line_num
            except csv.Error as error:
                if not last and "end of data" in str(error):
                    break
                strays, lines_read_twice = strays + 1, lines_read_twice + first + reader.line_num - start
                if lines_read_twice > 10 * len(lines) + 1000:
                    raise LineError(None, "Too many quotes are never closed. Close or remove them.") from None
                rows.append((start, self._split(lines[start])))
                start += 1
        return rows, start, strays + sum(len(row) not in (0, self.width) for _, row in rows)

    def _split(self, line: str) -> list[str]:
        """A quote that closes no cell on this line is text."""
        mark, quote = re.escape(self.separator), self.quote
        cell = f" *+{quote}((?:[^{quote}]++|{quote * 2})*+){quote} *+{mark}|([^{mark}]*+){mark}"
        found = re.findall(cell, line.removesuffix("\n") + self.separator)
        return [inside.replace(quote * 2, quote) or bare for inside, bare in found]


def find_dialect(sample: str) -> Dialect:
    """The one under which the most rows are equally long. Notes above them don't count."""
    lines = sample.split("\n")
    bare = [_SINGLE_QUOTED.subn("", line) for line in lines[-20:] if line] if "'" in sample else []
    wrapped = sum(count > 0 and not re.search(r'"|(?!NULL|NA)\b[^\W\d]{2}', rest) for rest, count in bare)
    quote = "'" if 2 * wrapped > len(bare) else '"'
    fits = [_fit(Dialect(each, quote), sample, lines) for each in SEPARATORS if each in sample]
    if not any(fits) and " " in sample:
        fits = [_fit(Dialect(" ", quote), sample, lines)]
    best = max((fit[0] for fit in fits if fit), default=None)
    tied = {fit[1].separator: fit[1] for fit in fits if fit and fit[0] == best}
    first = next(iter(tied.values()), Dialect(NO_SEPARATOR, quote))
    if below := next((fit[1] for fit in fits if fit and _follows_notes(fit[1], first, lines)), None):
        return below
    if len(tied) < 2 or first.separator == "\t":
        return first
    table = "\n".join(lines[first.start :])
    return min(tied.values(), key=lambda dialect: _untidiness(dialect, table, "".join(tied)))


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


def _fit(dialect: Dialect, sample: str, lines: list[str]) -> tuple[tuple[bool, float], Dialect] | None:
    """How well it makes columns, and the dialect with their number. None if it makes none."""
    rows = [(line, row) for line, row in dialect.rows(sample)[0] if len(row) > 1 or "".join(row).strip()]
    widths = [len(row) for _, row in rows]
    weights = [0.25 if is_prose(lines[line], dialect.separator) else 1 for line, _ in rows]

    def merit(width: int) -> tuple[float, int, int]:
        alike = [position for position, each in enumerate(widths) if each == width]
        start = max(alike, key=weights.__getitem__)
        shares = [1 if each == width else 0.5 if each > 1 else -0.5 for each in widths]
        return sum(map(mul, shares[start:], weights[start:])), width, start

    score, width, start = max(map(merit, set(widths) - {1}), default=(0, 1, 0))
    split = [position for position, each in enumerate(widths) if each > 1]
    if not split or (split[0] and all(_ONE_VALUE.fullmatch(lines[rows[at][0]].strip()) for at in split)):
        return None
    usable = split != [0] or weights[0] == 1 or len(rows) == 1
    if dialect.separator == " ":
        body = [row for _, row in rows[start + 1 :]]
        usable = set(widths[start:]) == {width} and _has_numbers([rows[start][1], *body])
        if usable and width == 2 and not all(NUMBER.fullmatch(cell) for row in body for cell in row):
            # Not "Room 1" and "Room 2", nor "7 May".
            usable = len({row[0] for row in body}) > 1 and not NUMBER.fullmatch(body[0][0])
    elif split[0]:  # notes above a table, or one name above cells such as "Moss, Ana"?
        fewest = max((len(rows) - start) / 2, 1 if dialect.separator == "," else 2)
        usable = start <= MAX_TITLE_ROWS and sum(at >= start for at in split) >= fewest
        usable &= any(weights[at] == 1 for at in split) or _has_numbers([rows[at][1] for at in split])
    found = dialect._replace(width=width, start=rows[start][0])
    return ((len(set(widths)) == 1, score), found) if usable else None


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
