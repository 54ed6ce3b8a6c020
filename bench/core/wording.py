"""Counts and lists, as messages and reports write them."""

from collections.abc import Sequence


def counted(count: int, singular: str, plural: str = "") -> str:
    """Such as `1 row` or `1,200 rows`. Give `plural` where it isn't the singular with an s."""
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count:,} {noun}"


def first_few(items: Sequence[str], most: int, total: int | None = None) -> str:
    """Such as `a, b and 7 more`. Give `total` where `items` are only the first of them."""
    shown = items[:most]
    left_out = (total or len(items)) - len(shown)
    return ", ".join(shown) + (f" and {left_out:,} more" if left_out > 0 else "")
