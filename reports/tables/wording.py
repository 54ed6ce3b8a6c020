"""How metrics, numbers and names are written, in every format."""

import re
import unicodedata
from math import ceil, log10

from twinbench.core.hashing import digest

ABSENT = "–"

METRIC_TITLES = {
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "accuracy": "Accuracy",
    "fixed_f1": "Fixed F1",
    "fixed_precision": "Fixed precision",
    "fixed_recall": "Fixed recall",
    "fixed_accuracy": "Fixed accuracy",
    "auc": "AUC",
    "ndcg_at_5": "NDCG@5",
    "ndcg_at_10": "NDCG@10",
    "accuracy_all": "Acc. all",
    "accuracy_at_65": "Acc. @65%",
    "aurc": "AURC",
    "accuracy_accepted": "Acc. at β",
    "rejected": "Rejected",
    "wrongly_rejected": "Wrongly rejected",
    "fit_seconds": "Fit, s",
    "ms_per_pair": "ms / pair",
    "ms_per_question": "ms / question",
    "ms_single_p50": "ms single, p50",
    "ms_single_p95": "ms single, p95",
    "peak_memory_mb": "Memory, MB",
}


def metric_title(name: str) -> str:
    if name.startswith("dev_"):
        return f"{metric_title(name.removeprefix('dev_'))} (dev)"
    return METRIC_TITLES.get(name, name)


def is_cost(name: str) -> bool:
    """Every other metric is a fraction."""
    return name.startswith("ms_") or name.endswith(("_seconds", "_mb"))


def direction(name: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if the metric only describes an operating point."""
    if name.endswith("rejected"):
        return 0
    return -1 if is_cost(name) or name.endswith("aurc") else 1


def percent(fraction: float, digits: int = 1) -> str:
    return f"{100 * fraction:.{digits}f}"


def points(difference: float, digits: int = 1) -> str:
    """A difference of fractions, signed, in percentage points."""
    return f"{100 * difference:+z.{digits}f}"


def amount(value: float) -> str:
    """Up to three significant digits and at least one, without an exponent."""
    for floor, digits in ((100, 0), (10, 1), (1, 2), (0.01, 3)):
        if value >= floor:
            return f"{value:.{digits}f}"
    return f"{value:.{max(4, ceil(-log10(value)))}f}" if value > 0 else "0"


def metric_text(name: str, value: float) -> str:
    return amount(value) if is_cost(name) else percent(value)


def one_line(text: str) -> str:
    """Without line breaks or control characters, which a terminal or a parser would obey."""
    return "".join(" " if unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") else each for each in text)


def slug(name: str) -> str:
    """For a file or an anchor. Names that had to be changed get a digest, and so stay distinct."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return plain if plain == name and name else f"{plain or 'x'}-{digest(name)[:6]}"
