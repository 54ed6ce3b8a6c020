"""Messages that say where in a user's file the trouble is."""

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


def problem(path: Path, line: int | None, cause: str) -> UserError:
    place = f"{path}, line {line}" if line else str(path)
    return UserError(f"{place}: {' '.join(cause.splitlines())}")


def quoted(value: str) -> str:
    """A user's value, short and without control characters."""
    return repr(value if len(value) <= 80 else value[:77] + "...")


@contextmanager
def in_file(path: Path) -> Iterator[None]:
    """Put the file's name on any failure to read it."""
    try:
        yield
    except LineError as error:
        raise problem(path, error.line, error.cause) from error
    except UserError as error:
        raise problem(path, None, str(error)) from error
    except OSError as error:
        cause = f"Can't be read ({error.strerror or error}). Check the path and its permissions."
        raise problem(path, None, cause) from error


@contextmanager
def on_line(line: int | None) -> Iterator[None]:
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
    except (UserError, ImportError):
        raise
    except Exception as error:
        detail = quoted(str(error) or type(error).__name__)
        raise UserError(f"Not a readable {kind} file ({detail}). Save it again in that format.") from error
