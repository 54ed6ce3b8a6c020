"""Numbers, with a decimal point or a decimal comma."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

_LONGEST = 40
_CURRENCY = "[$€£¥₹₩₽]"
_PARTS = re.compile(
    rf"(?P<sign>[+-]?)(?P<before>{_CURRENCY}?) ?(?P<inner_sign>-?)"
    r"(?P<digits>[0-9.,][0-9.,' ]*?)(?P<exponent>[eE][+-]?[0-9]{1,3})?"
    rf" ?(?P<after>{_CURRENCY}|%)?"
)
# By decimal mark. Thousands are grouped in threes, or in twos above the first three, as in India.
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?"),
}
_NO_SEPARATORS = str.maketrans("", "", ".,' ")
# This isn't a half, since many numbers end in 5, and a parser's last bit would then decide how they round.
_ROUNDS_UP_BY = math.sqrt(2) / 3


class Number(NamedTuple):
    """A number's plain spelling under each decimal mark, or None where that mark can't have written it."""

    with_point: str | None
    with_comma: str | None
    currency: str


def read_number(text: str) -> Number | None:
    """Read text such as `1,234.50`, `1.234,5 €`, `(12.00)` or `7%`. Other text gives None."""
    if len(text) > _LONGEST:
        return None
    text = text.replace("−", "-").replace("’", "'")
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1]}"
    parts = _PARTS.fullmatch(text)
    if parts is None or (parts["sign"] and parts["inner_sign"]):
        return None
    sign = "-" if "-" in (parts["sign"], parts["inner_sign"]) else ""
    is_percentage = parts["after"] == "%"
    exponent = int((parts["exponent"] or "e0")[1:]) - 2 * is_percentage
    with_point = _plain(sign, parts["digits"], ".", exponent)
    with_comma = _plain(sign, parts["digits"], ",", exponent)
    if with_point is None and with_comma is None:
        return None
    currency = parts["before"] + ("" if is_percentage else parts["after"] or "")
    return Number(with_point, with_comma, currency)


def _plain(sign: str, digits: str, decimal_mark: str, exponent: int) -> str | None:
    found = _DIGITS[decimal_mark].fullmatch(digits)
    if found is None or not (found[1] or found[2]):
        return None
    whole, fraction = found[1].translate(_NO_SEPARATORS) or "0", (found[2] or "").rstrip("0")
    if not fraction and not exponent:  # ids have more digits than a float holds
        return str(int(sign + whole))
    number = float(f"{sign}{whole}.{fraction}e{exponent}")
    return rounded(number) if math.isfinite(number) else None


def rounded(number: float) -> str:
    """Spell a number with fewer digits than programs keep: spreadsheets keep 15, pandas' JSON 10 decimals.

    It is rounded to 7 decimals, but to between 5 and 12 significant digits, and to cents at least.
    """
    if not 1e-30 < abs(number) < 1e13:
        return f"{number + 0:.14g}"
    digits = math.floor(math.log10(abs(number))) + 1
    decimals = max(min(7, 12 - digits), 5 - digits, 2)
    steps = math.floor(abs(number) * 10**decimals + _ROUNDS_UP_BY)
    return f"{math.copysign(steps / 10**decimals, number):.{decimals}f}".rstrip("0").rstrip(".")
