"""Messages that quote a user's text safely, and say where in a file the trouble is."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twinbench.core.errors import UserError


class LineError(UserError):
    """From a parser, which knows the line but not the file."""

    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}" if self.line else self.cause


def problem(path: Path | str, line: int | None, cause: str) -> UserError:
    """The error for a cause in a file: one line, with no character that a terminal would obey."""
    # A whole JSON array may stand on one line.
    unit = "record" if ".json" in Path(str(path).lower()).suffixes[-2:] else "line"
    where = f"{path}, {unit} {line}" if line else str(path)
    message = f"{where}: {' '.join(cause.splitlines())}"
    return UserError("".join(each if each.isprintable() else repr(each)[1:-1] for each in message))


def one_line(text: str) -> str:
    """Without line breaks, control characters or overrides of direction, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(" " if _is_obeyed(each) else each for each in text)


def _is_obeyed(character: str) -> bool:
    overrides = "\u202a" <= character <= "\u202e" or "\u2066" <= character <= "\u2069"
    return overrides or unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")


def quoted(value: str) -> str:
    """A user's value, short and without control characters."""
    return repr(value if len(value) <= 80 else value[:77] + "...")


@contextmanager
def in_file(path: Path | str) -> Iterator[None]:
    """Put the file's name on any failure to read it."""
    try:
        yield
    except LineError as error:
        raise problem(path, error.line, error.cause) from error
    except UserError as error:
        raise type(error)(str(problem(path, None, str(error)))) from error
    except OSError as error:
        cause = f"Can't be read ({error.strerror or error}). Check the path and its permissions."
        raise problem(path, None, cause) from error


@contextmanager
def on_line(line: int | None) -> Iterator[None]:
    """Put this line's number on any `UserError` that has none."""
    try:
        yield
    except LineError:
        raise
    except UserError as error:
        raise LineError(line, str(error)) from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library that reads a binary format: a damaged file makes those raise almost anything."""
    try:
        yield
    except (UserError, ImportError, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # from Rust
            raise
        detail = quoted(str(error) or type(error).__name__)
        raise UserError(f"Not a readable {kind} file ({detail}). Save it again in that format.") from error
