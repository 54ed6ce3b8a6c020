"""A fitted method's raw predictions for a fold, as the frame that evaluation reads."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from twinbench.core.arrays import Floats, Ints
from twinbench.core.task import Fold
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod
from twinbench.tasks.patterns.metrics import TOP
from twinbench.tasks.patterns.ranking import Ranker
from twinbench.tasks.patterns.truth import Truth
from twinbench.tasks.patterns.types import PatternCorpus

EMBEDDED_QUESTIONS = 1500
# The known questions that were found, best first, as positions in the corpus.
FOUND_COLUMNS = ["nearest_item", *(f"item_at_{rank}" for rank in range(2, TOP + 1))]


def pool_items(corpus: PatternCorpus, fold: Fold) -> Ints:
    """The position in the corpus of each question of the fold's pool."""
    return fold.train[[bool(corpus.questions[item].pattern) for item in fold.train]]


def predict(method: PatternMethod, corpus: PatternCorpus, fold: Fold) -> pd.DataFrame:
    """Rank examples for dev and for test separately, so that no test question can sway the choice of β."""
    known = pool_items(corpus, fold)
    ranker = Ranker.of(method, (corpus.questions[item] for item in known))
    truth = Truth(corpus)
    frames = []
    for role, items in (("validation", fold.validation), ("test", fold.test)):
        asked = [corpus.asked(corpus.questions[item]) for item in items]
        texts = [each.text for each in asked]
        searched = method.candidates(texts) if texts else None
        frame = raw_frame(truth, role, items, known, ranker.rank(asked, TOP), searched)
        if role == "test" and texts and (embedded := method.embed(texts[:EMBEDDED_QUESTIONS])) is not None:
            vectors: list[Floats | None] = list(np.asarray(embedded, dtype=np.float32))
            frame["vector"] = vectors + [None] * (len(texts) - len(vectors))
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def raw_frame(
    truth: Truth, role: str, items: Ints, known: Ints, found: Matches, searched: Sequence[Ints] | None = None
) -> pd.DataFrame:
    """A row for each item. `found` is (items, TOP), and it and `searched` hold positions in `known`."""
    found_items = np.where(found.nearest == NO_MATCH, NO_MATCH, known[found.nearest])
    return pd.DataFrame(found_items, columns=FOUND_COLUMNS).assign(
        role=role,
        item=items,
        distance=found.distance[:, 0],
        reachable=truth.reachable(items, known, searched),
        vector=None,
    )
