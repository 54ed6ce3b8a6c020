"""Text that people type, in the form in which two spellings of it are compared."""

import unicodedata

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing, the width of characters or their quotes."""
    plain = unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT_QUOTES)
    return " ".join(plain.split())
