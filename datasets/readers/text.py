"""From a file to text, and from a value to a cell's text."""

import datetime
import stat
import unicodedata
from pathlib import Path

import chardet

from twinbench.datasets.readers.limits import MAX_FILE_BYTES, check_limit
from twinbench.datasets.readers.problems import LineError
from twinbench.errors import UserError

# What spreadsheets and editors save. With rarer candidates, short files are guessed wrong more often.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "mac-roman", "koi8-r"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UserError("Not a plain file. Name one file.")
    check_limit(status.st_size, limit, "bytes in a file of this format")
    return path.read_bytes()


def read_text(path: Path, limit: int = MAX_FILE_BYTES, *, declares_encoding: bool = False) -> str:
    """Without a byte-order mark, and with every line ending in \\n."""
    data = read_bytes(path, limit)
    candidates = None if declares_encoding else _ENCODINGS
    encoding = chardet.detect(data, include_encodings=candidates, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise UserError("Holds binary data or control characters, not text. Save it as UTF-8 text.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LineError(line, f"Not valid {encoding} text. Save the file as UTF-8.") from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def clean(text: str) -> str:
    """Remove what differs between programs and can't be seen: outer space, and how accents are stored."""
    return unicodedata.normalize("NFC", text.strip().replace("\r\n", "\n"))


def value_text(value: object) -> str:
    """For formats whose cells are typed."""
    match value:
        case None:
            return ""
        case float():
            return "" if value != value else repr(float(value)).removesuffix(".0")
        case datetime.datetime() if value.time() == datetime.time() and value.tzinfo is None:
            return value.date().isoformat()
        case bytes():
            return value.decode(errors="replace")
        case _:
            return str(value)
