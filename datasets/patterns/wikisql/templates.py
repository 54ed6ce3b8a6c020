"""From a WikiSQL query to its template, and the paper's filter of questions."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from twinbench.tasks.patterns.types import Pattern

CONSTITUENTS = ("type", "aggregator", "=", ">", "<")
AGGREGATORS = ("none", "MAX", "MIN", "COUNT", "SUM", "AVG")
# The paper gives neither its limits nor its regular expressions.
FEWEST_WORDS = 4
LEAST_SHARE_OF_LETTERS = 0.5
LEAST_SHARE_OF_CELLS = 0.8

_DATE_HEADER = re.compile(r"\b(?:air|birth)?dates?\b", re.IGNORECASE)
_NUMBER = re.compile(r"[-+−]?[$£€]?(?:\d[\d,]*(?:\.\d+)?|\.\d+) ?%?")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(?:{_MONTH} ?(?:{_DAY}(?: ?,? ?\d{{4}})?|\d{{4}})|{_DAY}[ -]?{_MONTH}(?:,?[ -]?\d{{2,4}})?"
    r"|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}|\d\d-\d\d-\d{4})(?!\w)",
    re.IGNORECASE,
)


def template(sql: Mapping[str, Any], column_type: str) -> Pattern:
    """A value for each of CONSTITUENTS. `column_type` is that of the selected column."""
    operators = Counter(operator for _, operator, _ in sql["conds"])
    return (column_type, AGGREGATORS[sql["agg"]], *(str(operators[operator]) for operator in range(3)))


def declared_type(header: str, declared: str) -> str:
    """WikiSQL declares no dates, so the header tells those."""
    if declared == "real":
        return "number"
    return "date" if _DATE_HEADER.search(header) else "text"


def type_of_cells(cells: Iterable[str]) -> str:
    """The paper's way: the type that most filled cells have. A date may be followed by a note."""
    filled = [cell.strip() for cell in cells if any(map(str.isalnum, cell))]
    for name, fits in (("number", _NUMBER.fullmatch), ("date", _DATE.match)):
        if filled and sum(1 for cell in filled if fits(cell)) >= LEAST_SHARE_OF_CELLS * len(filled):
            return name
    return "text"


def reason_to_drop(question: str) -> str | None:
    """The paper's filter: why the question is left out, or None."""
    words = question.split()
    if len(words) < FEWEST_WORDS:
        return "too short"
    characters = "".join(words)
    if sum(map(str.isalpha, characters)) < LEAST_SHARE_OF_LETTERS * len(characters):
        return "hardly alphabetic"
    return None
