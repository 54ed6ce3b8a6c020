"""The text of one cell, whatever format it comes from."""

import datetime
import re

from twinbench.datasets import limits

NUMBER = re.compile(r"[-+−]?[$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+|%)?")
RAISED, LOWERED = "\ufdd0", "\ufdd1"  # noncharacters, which open a superscript or subscript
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
        case datetime.datetime() if value.time() == datetime.time() and value.tzinfo is None:
            return value.date().isoformat()
        case bytes():
            return value.decode(errors="replace")
        case list() | tuple() | dict():
            limits.check_nesting(depth)
            items = value.items() if isinstance(value, dict) else zip(value)
            return ", ".join(": ".join(value_text(each, depth + 1) for each in item) for item in items)
    return "" if value is None else str(value)
