"""Table folds out, scores in."""

from collections.abc import Sequence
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
from twinbench.core.task import Fold
from twinbench.tasks.tables.contract import TableMethod
from twinbench.tasks.tables.types import TableCorpus


class ExternalScores(TableMethod):
    """Scores from another program.

    twinbench chose the threshold on the validation pairs and judged the test pairs. It can't check what
    the program was trained on.
    """


class TableExchange:
    """tables.jsonl and folds.csv go out, and a score for each validation and test pair comes back."""

    stand_in = ExternalScores

    def export(self, corpus: TableCorpus, folds: Sequence[Fold], folder: Path) -> None:
        names = {exported_id(content): name for name, content in corpus.digests.items()}
        records = (table_record(key, corpus.tables[name], name=name) for key, name in sorted(names.items()))
        write_json_lines(folder / "tables.jsonl", records)
        rows = [
            (fold.index, role, *_sides(corpus, item), "" if role == "test" else int(corpus.pairs[item].label))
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
                raise problem(
                    file,
                    record.line,
                    "Not a pair of this corpus. Use the ids in the exported folds.csv.",
                )
            if not record.values["score"]:
                continue  # a training pair needs none
            number = read_number(file, record, "fold") if "fold" in record.values else None
            scores.add((number, *sides), read_number(file, record, "score"), record.line)

        def score_of(fold: Fold, item: int) -> float:
            sides = _sides(corpus, item)
            found = scores.get((fold.index, *sides), scores.get((None, *sides)))
            if found is None:
                cause = f"No score for {','.join(sides)} in fold {fold.index}."
                raise problem(file, None, f"{cause} Score every validation and test pair of this --split.")
            return found

        return [
            pd.DataFrame(
                [
                    {"role": role, "item": item, "score": score_of(fold, item), "shuffled_score": np.nan}
                    for role, items in (("validation", fold.validation), ("test", fold.test))
                    for item in items
                ]
            )
            for fold in folds
        ]


def _sides(corpus: TableCorpus, item: int) -> tuple[str, str]:
    pair = corpus.pairs[item]
    return exported_id(corpus.digests[pair.query]), exported_id(corpus.digests[pair.candidate])
