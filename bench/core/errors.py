"""The error that a user can cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """One line that names a cause and its cure. The command line prints it and exits with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the nearest known one."""
    names = sorted(known)
    by_lower_case = {each.lower(): each for each in names}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    suggestion = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    return UserError(f"Unknown {kind} '{name}'.{suggestion} Known: {', '.join(names) or 'none'}.")
