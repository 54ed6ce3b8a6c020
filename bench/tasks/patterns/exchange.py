"""Questions out, matches in."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from twinbench.core.exchange import RowReader, read_number, write_json_lines
from twinbench.core.hashing import digest
from twinbench.core.problems import problem
from twinbench.core.task import Fold
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod
from twinbench.tasks.patterns.task import reachable
from twinbench.tasks.patterns.types import PatternCorpus


class ExternalMatches(PatternMethod):
    """Matches from another program.

    twinbench chose β on dev and judged test. It can't check what the program was trained on.
    """


class PatternExchange:
    stand_in = ExternalMatches

    def export(self, corpus: PatternCorpus, folds: Sequence[Fold], folder: Path) -> None:
        write_json_lines(
            folder / "questions.jsonl",
            (
                {
                    "id": name,
                    "split": each.part,
                    "text": each.text,
                    "pattern": None if each.part == "test" else each.pattern,
                }
                for name, each in zip(_exported_ids(corpus), corpus.questions, strict=True)
            ),
        )

    def read(
        self, corpus: PatternCorpus, folds: Sequence[Fold], file: Path, read_rows: RowReader
    ) -> list[pd.DataFrame]:
        [fold], ids = folds, _exported_ids(corpus)
        items = np.r_[fold.validation, fold.test]
        pool, asked = {ids[item]: item for item in fold.train} | {"": NO_MATCH}, {ids[item] for item in items}
        matches: dict[str, tuple[int, float]] = {}
        for record in read_rows(file, ("question", "nearest", "distance")):
            question, nearest = record.values["question"], record.values["nearest"]
            if question not in asked or question in matches or nearest not in pool:
                cause = "`question` must be a dev or test id, given once, and `nearest` a train id or empty."
                raise problem(file, record.line, f"{cause} The ids are in questions.jsonl.")
            matches[question] = pool[nearest], read_number(file, record, "distance") if nearest else np.inf
        if missing := sorted(asked - set(matches)):
            raise problem(
                file,
                None,
                f"{len(missing)} questions have no row, such as {missing[0]}. Give all of dev and test.",
            )
        frame = pd.DataFrame([matches[ids[item]] for item in items], columns=["nearest_item", "distance"])
        return [frame.assign(item=items, reachable=reachable(corpus, fold, items, None), vector=None)]


def _exported_ids(corpus: PatternCorpus) -> list[str]:
    """They change with the corpus, so that matches made for another are refused."""
    return [f"q{digest(corpus.fingerprint, place)[:12]}" for place in range(len(corpus.questions))]
