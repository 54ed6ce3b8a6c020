"""Scoring each pair once for all folds, which serves any method that no fit changes."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.files import atomic_file
from twinbench.core.sequences import batches
from twinbench.core.task import Fold
from twinbench.tasks.tables.contract import ScoredOnce, TableMethod, TablePair, checked_scores
from twinbench.tasks.tables.types import TableCorpus, table_pairs

# An interrupted run loses one batch at most.
BATCH_PAIRS = 64
SLOW_SECONDS_A_PAIR = 0.005


def score_once(method: TableMethod, corpus: TableCorpus, folds: Sequence[Fold]) -> ScoredOnce:
    """Score each distinct pair. Batches are kept in the method's `checkpoint_dir`, so a run can resume."""
    from twinbench.core.progress import progress_bar

    scores, seconds_a_pair = np.full(len(corpus.pairs), np.nan), []
    folder = method.context.checkpoint_dir
    with progress_bar("Scoring pairs", len(corpus.pairs)) as advance:
        for number, batch in enumerate(_batches(corpus, folds)):
            pairs = table_pairs(corpus, [items[0] for items in batch])
            *batch_scores, seconds = _scores_and_seconds(method, pairs, folder and folder / f"{number}.npy")
            seconds_a_pair.append(seconds / len(pairs))
            for items, score in zip(batch, batch_scores, strict=True):
                scores[items] = score
            advance(sum(map(len, batch)))
    return ScoredOnce(scores, slow=bool(np.median(seconds_a_pair) > SLOW_SECONDS_A_PAIR))


def _batches(corpus: TableCorpus, folds: Sequence[Fold]) -> Iterator[list[list[int]]]:
    """Batches of distinct pairs. Each pair is given as the positions at which the corpus has it."""
    fold_of = {item: fold.index for fold in folds for item in fold.test.tolist()}
    positions = defaultdict(list)
    for item, pair in enumerate(corpus.pairs):
        positions[corpus.digests[pair.query], corpus.digests[pair.candidate]].append(item)
    # A batch holds pairs that the same folds test, so that no test pair can sway a threshold. Sorted, a
    # query's pairs lie together, and its table is read once.
    tested_together = defaultdict(list)
    for _, items in sorted(positions.items()):
        tested_together[frozenset(map(fold_of.get, items))].append(items)
    for pairs in tested_together.values():
        yield from batches(pairs, BATCH_PAIRS)


def _scores_and_seconds(method: TableMethod, pairs: Sequence[TablePair], file: Path | None) -> Floats:
    """The pairs' scores, and then the time that they took."""
    if file:
        with suppress(OSError, ValueError, EOFError):  # absent or damaged
            kept: Floats = np.load(file)
            return kept
    start = time.perf_counter()
    scores = checked_scores(method, pairs)
    values = np.append(scores, time.perf_counter() - start)
    if file:
        with atomic_file(file) as draft, draft.open("wb") as opened:
            np.save(opened, values)
    return values
