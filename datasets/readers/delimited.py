"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from twinbench.core.problems import LineError
from twinbench.core.table import Table
from twinbench.datasets.readers.limits import MAX_FILE_BYTES, check_cells, check_separators
from twinbench.datasets.readers.tidy import tidy_tables

SEPARATORS = (",", ";", "\t", "|")
_NO_SEPARATOR = "\x1f"
_SAMPLE_CHARACTERS = 50_000
_SAMPLE_ROWS = 50
_EXCEL_HINT = re.compile(r'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+(,\d+)?")

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


def read_delimited(text: str, usual: str = ",") -> list[Table]:
    """`usual` is the separator that the file's extension suggests."""
    if text.startswith("```"):
        raise LineError(1, "The table is inside a Markdown code fence. Remove the ``` lines.")
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() - 1 :]
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS], usual)
    return tidy_tables((row for _, row in numbered_rows(text, separator)), titles=True)


def numbered_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. A quote that closes no cell is text."""
    check_cells(text.count("\n"))
    check_separators(text.count(separator))
    lines = text.split("\n")
    start = lines_read_twice = 0
    while start < len(lines):
        first = start
        rest = (lines[number] + "\n" for number in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                yield start + 1, row
                start = first + reader.line_num
        except csv.Error:
            lines_read_twice += first + reader.line_num - start
            if lines_read_twice > 10 * len(lines) + 1000:
                raise LineError(
                    start + 1, "Too many quotes are never closed. Close or remove them."
                ) from None
            yield start + 1, _split_with_stray_quotes(lines[start], separator)
            start += 1


def _split_with_stray_quotes(line: str, separator: str) -> list[str]:
    mark = re.escape(separator)
    cell = re.compile(f' *+"((?:[^"]++|"")*+)" *+{mark}|([^{mark}]*+){mark}')
    return [inside.replace('""', '"') or bare for inside, bare in cell.findall(line + separator)]


def _find_separator(sample: str, usual: str) -> str:
    possible = [each for each in SEPARATORS if each in sample and _makes_columns(sample, each, usual)]
    if not possible:
        return _NO_SEPARATOR
    if usual == "\t" and usual in possible:
        return usual
    # Bars are common inside cells, as in wiki links, so they count only where nothing else will do.
    barred = [line for line in sample.split("\n")[:_SAMPLE_ROWS] if "|" in line]
    if any(all(each in line for line in barred) for each in possible if each != "|"):
        possible = [each for each in possible if each != "|"]
    if len(possible) == 1:
        return possible[0]
    split_lines = (line for line in sample.split("\n") if any(each in line for each in possible))
    sample = "\n".join(islice(split_lines, _SAMPLE_ROWS))
    even = [each for each in possible if _makes_even_rows(sample, each)]
    return even[0] if len(even) == 1 else _most_consistent(sample, even or possible)


def _makes_columns(sample: str, separator: str, usual: str) -> bool:
    """It splits the first row or, if that is a title, at least half of the others."""
    filled = (row for _, row in numbered_rows(sample, separator) if len(row) > 1 or "".join(row).strip())
    first, *others = list(islice(filled, _SAMPLE_ROWS)) or [[]]
    if len(first) > 1:
        return True
    if separator == "," and all(_DECIMAL_COMMA.fullmatch(",".join(row)) for row in others):
        return False
    split = sum(len(row) > 1 for row in others)
    return split >= max(len(others) / 2, 1 if separator == usual else 2)


def _makes_even_rows(sample: str, separator: str) -> bool:
    widths = {len(row) for _, row in numbered_rows(sample, separator)}
    return len(widths) == 1 and widths != {1}


def _most_consistent(sample: str, separators: list[str]) -> str:
    """The first wins a tie. CleverCSV is slow to load and to run, so it only settles real doubt."""
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = {each: SimpleDialect(each, '"', "") for each in separators}
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, list(dialects.values()))
    return max(separators, key=lambda each: scores[dialects[each]].Q)
