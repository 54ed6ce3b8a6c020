"""A model of questions: it answers one with the pattern of the nearest known question, or rejects it."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from twinbench.core.task import Fold
from twinbench.serving.stored_model import Model, ModelRecord
from twinbench.tasks import get_task
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod

KNOWN_FILE = "known.json"


@dataclass(frozen=True)
class Answer:
    accepted: bool
    pattern: dict[str, str] | None  # by constituent; None if rejected
    nearest: str | None
    distance: float | None
    threshold: float | None


@dataclass(frozen=True)
class PatternModel(Model[PatternMethod]):
    subject = "questions"
    command = "match"

    known: list[Any]  # the pool, as (text, pattern)

    @classmethod
    def trained(cls, record: ModelRecord, method: PatternMethod, corpus: Any, fold: Fold) -> Self:
        record = record.model_copy(update={"constituents": corpus.constituents})
        return cls(record, method, get_task(method.task).known_items(corpus, fold))

    @classmethod
    def opened(cls, record: ModelRecord, method: PatternMethod, folder: Path) -> Self:
        return cls(record, method, json.loads((folder / KNOWN_FILE).read_bytes()))

    def write_own_files(self, folder: Path) -> None:
        (folder / KNOWN_FILE).write_text(json.dumps(self.known), encoding="utf-8")

    def match(self, question: str) -> Answer:
        matches, beta = self.method.match([question]), self.record.threshold
        if matches.nearest[0] == NO_MATCH:
            return Answer(False, None, None, None, beta)
        (text, pattern), distance = self.known[matches.nearest[0]], float(matches.distance[0])
        accepted = distance < (math.inf if beta is None else beta)
        named = dict(zip(self.record.constituents, pattern, strict=True))
        return Answer(accepted, named if accepted else None, text, distance, beta)
