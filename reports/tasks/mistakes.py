"""A run's worst errors, in the one form that the error browser shows for both tasks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Side:
    name: str
    text: str
    note: str = ""
    rows: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Mistake:
    kind: str
    summary: str
    facts: str
    sides: tuple[Side, Side]


def table_mistakes(examples: Mapping[str, Any]) -> list[Mistake]:
    return [
        Mistake(
            "False negative" if error["label"] else "False positive",
            " and ".join(str(error[side]["id"]) for side in ("query", "candidate")),
            f"score {error['score']:.3f}, threshold {error['threshold']:.3f}, grade {error['grade']:g}",
            (_table(error["query"]), _table(error["candidate"])),
        )
        for error in examples["errors"]
    ]


def pattern_mistakes(examples: Mapping[str, Any]) -> list[Mistake]:
    return [
        Mistake(
            "Wrong template",
            error["question"],
            f"distance {error['distance']:.3f}",
            (
                Side("Question", error["question"], f"Template: {error['pattern']}"),
                Side("Nearest known question", error["nearest"], f"Template: {error['predicted']}"),
            ),
        )
        for error in examples["errors"]
    ]


def _table(excerpt: Mapping[str, Any]) -> Side:
    rows, (height, width) = excerpt["rows"], excerpt["shape"]
    shown = len(rows), len(rows[0])
    cut = "" if shown == (height, width) else f"; the first {shown[0]} × {shown[1]} are shown"
    return Side(str(excerpt["id"]), excerpt["caption"], f"{height} rows × {width} columns{cut}", rows)
