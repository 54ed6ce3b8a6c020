"""The error that a user can cure, and the parts that many of its messages share."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """One line that names a cause and its cure. The command line prints it and exits with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the nearest known one."""
    names = sorted(known)
    by_lower_case = {each.lower(): each for each in names}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    suggestion = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    return UserError(f"Unknown {kind} '{name}'.{suggestion} Known: {', '.join(names) or 'none'}.")


def install_advice(extra: str) -> str:
    """The cure for a missing optional dependency, which the extra of this name brings."""
    return f"In the twinbench checkout, run: pip install '.[{extra}]'"


def first_fault(error: ValidationError) -> str:
    """The first thing that pydantic refused in a file, such as `runs.0.seeds: Field required`."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {first['msg']}" if place else first["msg"]
