"""The part of a pattern model that changes: its examples, and the method's index of them."""

from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from twinbench.serving.tasks.patterns.known_questions import KnownQuestions
from twinbench.tasks.patterns.contract import PatternMethod
from twinbench.tasks.patterns.ranking import Ranker, find_corrections


class Examples:
    """Keeps a fitted method in step with the known questions.

    Attributes:
        known: The examples.
        ranker: Ranks them.
        lock: Held by whoever reads or changes these, since a method is changed in place.
        folders: The folders that the model was opened from or saved in.
    """

    def __init__(self, method: PatternMethod, known: KnownQuestions) -> None:
        self.lock = RLock()
        self.folders: set[Path] = set()
        self._method = method
        self._take(known)

    def change_to(self, known: KnownQuestions) -> None:
        """Replace the examples with an edit of them, as `KnownQuestions.edited` returns it."""
        if known == self.known:
            return
        remaining = set(known.keys)
        kept = [position for position, each in enumerate(self.known.answerable) if each.key in remaining]
        staying = [each for each in self.known.examples if each.key in remaining]
        # A method may also have learned from an example without an answer, though that has no position.
        if len(staying) < len(self.known.examples):
            pool = KnownQuestions(staying, known.schemas, known.sql_dialect).pool()
            self._method.shrink(pool, np.array(kept, np.int64))
        if len(known.answerable) > len(kept):
            self._method.extend(known.pool(), len(kept))
        self._take(known)

    def _take(self, known: KnownQuestions) -> None:
        examples = known.answerable
        databases = [each.database for each in examples]
        added = sorted((each.added_at, position) for position, each in enumerate(examples) if each.added_at)
        texts = [each.text for each in examples]
        corrections = find_corrections(texts, databases, [position for _, position in added])
        self.known = known
        self.ranker = Ranker(self._method, [each.pattern for each in examples], databases, corrections)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or another process, gets a lock of its own."""
        return Examples, (self._method, self.known)
