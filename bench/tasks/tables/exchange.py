"""Exporting the folds of a table corpus, and reading the scores that another program gives its pairs."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from twinbench.core.exchange import (
    GivenScores,
    RowReader,
    exported_id,
    read_number,
    table_record,
    write_json_lines,
)
from twinbench.core.problems import problem
from twinbench.core.task import Fold, VectorReader
from twinbench.tasks.tables.contract import TableEmbedder, TableMethod
from twinbench.tasks.tables.types import TableCorpus


class ExternalScores(TableMethod):
    """Scores from another program.

    twinbench chose the threshold on the validation pairs and judged the test pairs. It can't check what
    the program was trained on.
    """


class ScoresWithoutLabels(TableMethod):
    """Scores from another program, which is said to have learnt from no label.

    twinbench chose the threshold on all the training pairs, as for any such method, and judged the test
    pairs. It can't check what the program was trained on.
    """

    learns_from_labels = False


class TableExchange:
    """Writes tables.jsonl and folds.csv, and reads a score for each validation and test pair."""

    stand_in = ExternalScores

    def export(self, corpus: TableCorpus, folds: Sequence[Fold], folder: Path) -> None:
        names = {exported_id(content): name for name, content in corpus.digests.items()}
        records = (table_record(key, corpus.tables[name]) for key, name in sorted(names.items()))
        write_json_lines(folder / "tables.jsonl", records)
        labels = [int(pair.label) if _learns(folds) else "" for pair in corpus.pairs]
        rows = [
            (fold.index, role, *_sides(corpus, item), "" if role == "test" else labels[item])
            for fold in folds
            for role, items in (("train", fold.train), ("validation", fold.validation), ("test", fold.test))
            for item in items
        ]
        pd.DataFrame(rows, columns=["fold", "role", "query", "candidate", "label"]).to_csv(
            folder / "folds.csv", index=False
        )

    def read(
        self, corpus: TableCorpus, folds: Sequence[Fold], file: Path, read_rows: RowReader
    ) -> list[pd.DataFrame]:
        known = {_sides(corpus, item) for item in range(len(corpus.pairs))}
        scores = GivenScores(file, "This pair already has another score. Give one a `fold`.")
        for record in read_rows(file, ("query", "candidate", "score")):
            sides = record.values["query"], record.values["candidate"]
            if sides not in known:
                cure = "Use the ids in the exported folds.csv."
                raise problem(file, record.line, f"Not a pair of this corpus. {cure}")
            if not record.values["score"]:
                continue  # a learner's training pair needs none
            number = read_number(file, record, "fold") if "fold" in record.values else None
            scores.add((number, *sides), read_number(file, record, "score"), record.line)

        if not _learns(folds):
            _share_between_folds(scores, folds, known)
        tuning = "validation" if _learns(folds) else "train"

        def score_of(fold: Fold, item: int) -> float:
            sides = _sides(corpus, item)
            found = scores.get((fold.index, *sides), scores.get((None, *sides)))
            if found is None:
                cause = f"No score for {','.join(sides)} in fold {fold.index}."
                raise problem(file, None, f"{cause} Score every {tuning} and test pair of this --split.")
            return found

        return _raw_frames(folds, score_of)


def frames_from_vectors(
    method: TableEmbedder, corpus: TableCorpus, folds: Sequence[Fold], read: VectorReader
) -> list[pd.DataFrame]:
    """For each fold, what predict() would give if the method embedded each table as the file does."""
    sides = [_sides(corpus, item) for item in range(len(corpus.pairs))]
    ids = sorted({each for pair in sides for each in pair})
    vectors = dict(zip(ids, read(ids), strict=True))
    scores = np.array([method.compare(vectors[left], vectors[right]) for left, right in sides])
    return _raw_frames(folds, lambda fold, item: scores[item])


def _raw_frames(folds: Sequence[Fold], score_of: Callable[[Fold, int], float]) -> list[pd.DataFrame]:
    """For each fold, what predict() would give if `score_of` scored each pair, given its position."""
    tuning = "validation" if _learns(folds) else "train"
    return [
        pd.DataFrame(
            [
                {"role": role, "item": item, "score": score_of(fold, item), "shuffled_score": np.nan}
                for role, items in (("validation", getattr(fold, tuning)), ("test", fold.test))
                for item in items
            ]
        )
        for fold in folds
    ]


def _learns(folds: Sequence[Fold]) -> bool:
    """Whether the folds are cut for a program that may learn from labels, and so have validation slices."""
    return any(len(fold.validation) for fold in folds)


def _share_between_folds(
    scores: GivenScores, folds: Sequence[Fold], pairs: Iterable[tuple[str, str]]
) -> None:
    """Let a pair's score hold for every fold, where all the folds that have one agree.

    An export made for a learner leaves out of each fold the training pairs that touch its validation slice.
    """
    for sides in pairs:
        given = [scores[fold.index, *sides] for fold in folds if (fold.index, *sides) in scores]
        if given and np.allclose(given, given[0]):
            scores.setdefault((None, *sides), given[0])


def _sides(corpus: TableCorpus, item: int) -> tuple[str, str]:
    pair = corpus.pairs[item]
    return exported_id(corpus.digests[pair.query]), exported_id(corpus.digests[pair.candidate])
