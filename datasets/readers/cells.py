"""The text of one cell, whatever format it comes from."""

import datetime
import re
from decimal import Decimal

from twinbench.datasets import limits

NUMBER = re.compile(r"[-+−]?[$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+|%)?")
RAISED, LOWERED = "\ufdd0", "\ufdd1"  # noncharacters, which open a superscript or subscript
_NOT_TEXT = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ufffd]")
_FUSES = re.compile(rf"(?<=\S){RAISED}(?=[-+−–]?\d)|(?<=\d)(?:{RAISED}(?=[^\W\d]\b)|({LOWERED})(?=\d))")


def mark_scripts(text: str) -> str:
    """Write ^ or _, as LaTeX does, where a superscript or subscript would fuse with what it follows."""
    return _FUSES.sub(lambda found: "_" if found[1] else "^", text).replace(RAISED, "").replace(LOWERED, "")


def value_text(value: object, depth: int = 1) -> str:
    """The text of a cell, in a format whose cells are typed."""
    match value:
        case str():  # half a surrogate pair is accepted by no file or terminal
            return value if value.isascii() else value.encode(errors="replace").decode()
        case float():
            return "" if value != value else repr(float(value)).removesuffix(".0")
        case Decimal():
            return "" if value.is_nan() else f"{value:f}"
        case datetime.datetime() if value.time() == datetime.time() and value.tzinfo is None:
            return value.date().isoformat()
        case bytes() | bytearray() | memoryview():
            return _bytes_text(bytes(value))
        case list() | tuple() | dict():
            limits.check_nesting(depth)
            items = value.items() if isinstance(value, dict) else zip(value)
            return ", ".join(": ".join(value_text(each, depth + 1) for each in item) for item in items)
    if getattr(value, "ndim", 0):  # a NumPy array, whose own text leaves out the middle
        return value_text(value.tolist(), depth)  # type: ignore[attr-defined]
    return "" if value is None else str(value)


def _bytes_text(value: bytes) -> str:
    """Some programs store text as bytes. Any other bytes, such as ids, are written in hexadecimal."""
    text = value.decode(errors="replace")
    return value.hex() if _NOT_TEXT.search(text) else text
