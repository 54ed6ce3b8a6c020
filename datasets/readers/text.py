"""From a file to text, and from a value to a cell's text."""

import datetime
import stat
import unicodedata
from pathlib import Path

import chardet

from twinbench.core.errors import UserError
from twinbench.core.problems import LineError, quoted
from twinbench.datasets.readers.limits import MAX_FILE_BYTES, check_limit

# What spreadsheets and editors save. With rarer candidates, short files are guessed wrong more often.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "mac-roman", "koi8-r"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_USUAL_OLD_ENCODING = "cp1252"  # nearly always a close call, and nearly always right
_CLOSE_CALL = 0.35  # of the best guess's confidence; a wrong guess seldom wins by more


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
    best, *others = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=candidates, max_bytes=len(data) + 1
    )
    if (encoding := best["encoding"]) is None:
        raise UserError("Holds binary data or control characters, not text. Save it as UTF-8 text.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LineError(line, f"Not valid {encoding} text. Save the file as UTF-8.") from error
    rivals = [each["encoding"] for each in others if each["confidence"] >= _CLOSE_CALL * best["confidence"]]
    if rivals and text != data.decode(_USUAL_OLD_ENCODING, errors="replace"):
        for rival in filter(None, rivals):
            _check_same_reading(text, data.decode(rival, errors="replace"))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _check_same_reading(text: str, rival: str) -> None:
    if text != rival:
        at = next((at for at, letter in enumerate(text) if letter != rival[at : at + 1]), len(text))
        around = slice(max(text.rfind("\n", 0, at) + 1, at - 10), at + 10)
        ours, theirs = (quoted(reading[around].partition("\n")[0].strip()) for reading in (text, rival))
        cause = f"The encoding is unclear: {ours} could be {theirs}. Save the file as UTF-8."
        raise LineError(text.count("\n", 0, at) + 1, cause)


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
