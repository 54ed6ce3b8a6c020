"""The encoding of a text file. A guess is never silent."""

import codecs
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import filterfalse
from typing import Any

import chardetng_py
import webencodings

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.wording import first_few

_NAMED_FILES = 3
_EVIDENCE_BYTES = 2**13
_CONTROL_BYTES = range(0x80, 0xA0)
_guesses: ContextVar[dict[str, str] | None] = ContextVar("guesses", default=None)


def decoder_for(name: str | None, start: bytes, path: str) -> Any:
    """An incremental decoder for text whose first whole lines are `start`. `name` takes the place of a guess.

    A byte-order mark or valid UTF-8 is no guess, so one name serves a folder of old and new files.
    """
    evidence = _evidence(start)
    detector = chardetng_py.EncodingDetector()
    detector.feed(evidence, last=False)
    detected = find_encoding(detector.guess(tld=None, allow_utf8=True))
    named = find_encoding(name) if name else detected
    encoding = detected if evidence and detected.name == "utf-8" else named
    if not (name or encoding.name == "utf-8" or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))):
        report_guesses({path: encoding.name})
    if encoding.codec_info.name == "utf-32":  # its mark begins like UTF-16's
        return encoding.codec_info.incrementaldecoder()
    return webencodings.IncrementalDecoder(encoding, errors=_odd_bytes_handler(named))


def _evidence(start: bytes) -> bytes:
    """The first of the lines that aren't ASCII."""
    evidence = bytearray()
    for line in filterfalse(bytes.isascii, io.BytesIO(start.replace(b"\r", b"\n"))):
        evidence += line.removesuffix(b"\n") + b"\n"
        if len(evidence) >= _EVIDENCE_BYTES:
            break
    return bytes(evidence[:_EVIDENCE_BYTES])


def _odd_bytes_handler(encoding: Any) -> str:
    """The name of an error handler that reads bytes as a browser does in this encoding.

    Python's Windows code pages leave a few bytes undefined, which browsers take for control characters.
    The same handler reads a named encoding's bytes in a file that began as UTF-8.
    """
    if not encoding.name.startswith(("windows-", "iso-8859-")):
        return "strict"

    def read(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        byte = error.object[error.start]
        text = encoding.codec_info.decode(bytes([byte]), "ignore")[0]
        if not text and byte not in _CONTROL_BYTES:
            raise error
        return text or chr(byte), error.start + 1

    codecs.register_error(handler := f"twinbench.{encoding.name}", read)
    return handler


def find_encoding(name: str) -> Any:
    """The encoding that browsers call by this name, so that Latin-1 is Windows-1252, or else Python's."""
    try:
        if known := webencodings.lookup(name):
            return known
        "a".encode(name)  # hex and the like aren't text
        codec = codecs.lookup(name)
        return webencodings.lookup(codec.name) or webencodings.Encoding(name, codec)  # as for latin-1
    except (LookupError, ValueError):
        raise UserError(f"Unknown encoding {quoted(name)}. Give one such as utf-8 or cp1250.") from None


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
        files = [quoted(path[-80:]) for path in guesses if guesses[path] == encoding]
        parts.append(f"{encoding} for {first_few(files, _NAMED_FILES)}")
    return f"Guessed the encoding {'; '.join(parts)}. If that is wrong, give --encoding." if parts else ""


def report_guesses(guesses: Mapping[str, str]) -> None:
    """Pass guesses to the innermost `guessed_encodings` block, or else print them on standard error."""
    if (collected := _guesses.get()) is not None:
        collected.update(guesses)
    elif guesses:
        from twinbench.core.progress import notice

        notice(encoding_note(guesses))
