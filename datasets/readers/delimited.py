"""CSV and its kin. Arrow reads the well-formed stretches of a long file, and Python's `csv` the others."""

import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from twinbench.core.errors import UserError
from twinbench.core.problems import LineError
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.readers.dialect import NO_SEPARATOR, Dialect, find_dialect, is_prose
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import TOP_ROWS, tidy_tables

_EXCEL_HINT = re.compile(r'"?sep=([^\n"\x80-\U0010ffff])"?[,;\t]*\n', re.IGNORECASE)
_PLAIN_ROWS = 12  # if this many rows are equally long below a full header, the separator is certain
_BLOCKS_AT_ONCE = 4  # a longer stretch repeats more of its values, which are hashed only once
_OTHER_CONTENT = {
    r"<(!doctype html|html\b|head>|body\b|table\b|!--)": "Holds HTML, as after a failed download",
    r"<\?xml": "Holds XML or HTML, as after a failed download",
    r'(\[\s*)?\{\s*"[^"\n]*"\s*:': "Holds JSON",
    r"[45]\d\d:? [a-z ]{1,40}\n\Z": "Holds a server's error message",
}


def read_delimited(source: InputFile) -> list[Table]:
    """The file's table. A .txt file holds one only if most of its lines have the same columns."""
    texts = source.texts()
    text = "".join(islice(texts, 2))  # a last line without its end comes apart
    check_delimited(text)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    for size in (_PLAIN_ROWS, TOP_ROWS):
        top = _first_lines(text, size)
        dialect = Dialect(hint[1]) if hint else find_dialect(top)
        rows = [row for line, row in dialect.rows(top)[0] if row and line >= dialect.start]
        widths = list(map(len, rows))
        even = not dialect.start and dialect.width > 2 and set(widths) == {dialect.width}
        if even and all(rows[0]) and not is_prose(top, dialect.separator):
            break
    has_columns = hint or (dialect.width > 1 and widths.count(dialect.width) >= max(0.8 * len(widths), 2))
    if source.extension == ".txt" and not has_columns:
        return []
    blocks = filter(None, chain([top, text[len(top) :]], texts))
    parts = _parts(blocks, dialect, size // 2, source.cap.max_rows)
    delimiter = "" if dialect.separator in (",", NO_SEPARATOR) else dialect.separator
    return [replace(table, delimiter=delimiter) for table in tidy_tables(parts, "", source.cap, titles=True)]


def check_delimited(text: str) -> None:
    """Refuse a text that is plainly something else, and say what."""
    if text.startswith("```"):
        raise LineError(1, "The table is inside a Markdown code fence. Remove the ``` lines.")
    for pattern, cause in _OTHER_CONTENT.items():
        if re.match(rf"\s*{pattern}", text, re.IGNORECASE):
            raise UserError(f"{cause}, not delimited text. Get the file again, or correct its extension.")


def _first_lines(text: str, count: int) -> str:
    """The first `count` lines, or a few less if the last would end inside a quoted cell.

    Half a row would count against the true separator.
    """
    top = re.match(rf"\s*+(?:[^\n]*+\n){{0,{count}}}", text)[0]  # type: ignore[index]
    closed = re.match(r'(?:(?:[^"\n]++|"[^"]*+")*+\n)*+', top)[0]  # type: ignore[index]
    return closed if top != text and closed.count("\n") > 0.75 * count else top


def _parts(blocks: Iterator[str], dialect: Dialect, top_rows: int, max_rows: int | None) -> Iterator[Any]:
    rest, count = "", 0
    may_be_regular = True
    blocks = chain(blocks, [""])
    while (block := next(blocks, None)) is not None:
        text = rest + block
        long = count > top_rows and (len(text) > 2**16 or count + text.count("\n") > (max_rows or 2**16))
        if long and block and (parsed := _read_well_formed(text, dialect)):
            yield parsed[0]
            rest = parsed[1]
            if may_be_regular and not rest:
                unread = yield from _regular_stretches(blocks, dialect)
                blocks, may_be_regular = chain(unread, blocks), False
            continue
        rows, rest = dialect.rows(text, last=not block or len(text) > limits.MAX_LINE_BYTES)
        notes = [] if count else text.split("\n")[: dialect.start]
        for line, row in rows:
            is_note = line < len(notes) and 1 < len(row) != dialect.width and '"' not in notes[line]
            yield [notes[line]] if is_note and is_prose(notes[line], dialect.separator) else row
            count += any(row)


def _regular_stretches(blocks: Iterator[str], dialect: Dialect) -> Generator[Any, None, list[str]]:
    """Arrow tables of several blocks each, for as long as each line is a well-formed row.

    Arrow releases the GIL, so a thread parses the next stretch while the caller works on the last one.

    Returns:
        The blocks that were taken but not read.
    """
    from concurrent.futures import ThreadPoolExecutor

    ready: list[Any] = []
    with ThreadPoolExecutor(1) as thread:
        while any(stretch := list(islice(blocks, _BLOCKS_AT_ONCE))):
            parsing = thread.submit(_read_regular, "".join(stretch), dialect)
            yield from ready
            if (table := parsing.result()) is None:
                return stretch
            ready = [table]
    yield from ready
    return []


def _read_regular(text: str, dialect: Dialect) -> Any | None:
    """An Arrow table, unless a row spans lines: whether it truly does is judged block by block."""
    table, rest = _read_well_formed(text, dialect) or (None, "")
    if table is None or rest or (dialect.quote in text and table.num_rows < text.count("\n")):
        return None
    return table


def _read_well_formed(text: str, dialect: Dialect) -> tuple[Any, str] | None:
    """An Arrow table, and the lines of a row that is still open. None where Arrow would be too lenient."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    data, separator, quote = text.encode(), dialect.separator, dialect.quote
    codes, end = np.frombuffer(data, np.uint8), len(data)
    quotes = np.flatnonzero(codes == ord(quote)) if quote in text else np.zeros(0, np.intp)
    while len(quotes) % 2:
        end = data.rfind(b"\n", 0, quotes[-1]) + 1
        quotes = quotes[: np.searchsorted(quotes, end)]
    outside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    if separator == " " or not end or outside.tobytes().translate(None, f"{separator}{quote}\n".encode()):
        return None
    names, quoting = list(map(str, range(dialect.width))), quote if len(quotes) else False
    text_type = pa.dictionary(pa.int32(), pa.string())  # sampling needs each distinct value once
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(memoryview(data)[:end]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=end + 1),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=quoting, newlines_in_values=bool(quoting)
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, text_type), check_utf8=False),
        )
    except pa.ArrowInvalid:  # a row is longer or shorter
        return None
    joined = len(quotes) and table.num_rows < np.count_nonzero(codes == ord("\n"))
    return None if joined and dialect.has_row_on_each_line(text) else (table, data[end:].decode())
