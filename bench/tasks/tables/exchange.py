"""Table folds out, scores in."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from twinbench.core.exchange import RowReader, read_number, write_json_lines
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
        tables = {_exported_id(corpus, name): (name, table) for name, table in corpus.tables.items()}
        write_json_lines(
            folder / "tables.jsonl",
            (
                {"id": key, "name": name, "caption": t.caption, "rows": t.rows}
                for key, (name, t) in sorted(tables.items())
            ),
        )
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
        scores: dict[tuple[float | None, str, str], float] = {}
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
            score = read_number(file, record, "score")
            if not math.isclose(scores.setdefault((number, *sides), score), score, abs_tol=1e-5):
                raise problem(
                    file,
                    record.line,
                    "This pair already has another score. Give one a `fold`.",
                )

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


def _exported_id(corpus: TableCorpus, name: str) -> str:
    """It gives no answer away, is never a spreadsheet's formula, and changes with the table."""
    return f"t{corpus.digests[name][:12]}"


def _sides(corpus: TableCorpus, item: int) -> tuple[str, str]:
    pair = corpus.pairs[item]
    return _exported_id(corpus, pair.query), _exported_id(corpus, pair.candidate)
