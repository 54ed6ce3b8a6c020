"""The error that a user can cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """One line that names a cause and its cure. The command line prints it and exits with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the nearest known one."""
    names = sorted(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    suggestion = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return UserError(f"Unknown {kind} '{name}'.{suggestion} Known: {', '.join(names) or 'none'}.")
