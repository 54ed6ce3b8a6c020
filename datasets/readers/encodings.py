"""Which encodings were guessed. A guess is never silent."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from twinbench.core.problems import quoted

_NAMED_FILES = 3
_guesses: ContextVar[dict[str, str] | None] = ContextVar("guesses", default=None)


@contextmanager
def guessed_encodings() -> Iterator[dict[str, str]]:
    """Yield the encodings guessed inside the block, by path, for the caller to report.

    Outside such a block, and in other threads, each guess gets its own line on standard error.
    """
    guesses: dict[str, str] = {}
    token = _guesses.set(guesses)
    try:
        yield guesses
    finally:
        _guesses.reset(token)


def encoding_note(guesses: Mapping[str, str]) -> str:
    """One line for a command's summary, with every guessed encoding and some of its files. Empty for none."""
    parts = []
    for encoding in sorted(set(guesses.values())):
        files = [path for path in guesses if guesses[path] == encoding]
        more = f" and {len(files) - _NAMED_FILES:,} more" if len(files) > _NAMED_FILES else ""
        parts.append(f"{encoding} for {', '.join(quoted(path[-80:]) for path in files[:_NAMED_FILES])}{more}")
    return f"Guessed the encoding {'; '.join(parts)}. If that is wrong, give --encoding." if parts else ""


def report_guesses(guesses: Mapping[str, str]) -> None:
    """To the innermost `guessed_encodings`, or else on standard error."""
    if (collected := _guesses.get()) is not None:
        collected.update(guesses)
    elif guesses:
        from twinbench.core.progress import notice

        notice(encoding_note(guesses))
