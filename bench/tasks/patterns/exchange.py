"""Exporting a corpus's questions, and reading the matches that another program finds for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twinbench.core.exchange import RowReader, read_number, write_json_lines
from twinbench.core.hashing import digest
from twinbench.core.problems import problem
from twinbench.core.task import Fold
from twinbench.core.wording import counted
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod
from twinbench.tasks.patterns.metrics import TOP
from twinbench.tasks.patterns.prediction import pool_items, raw_frame
from twinbench.tasks.patterns.ranking import Padder
from twinbench.tasks.patterns.truth import Truth
from twinbench.tasks.patterns.types import PARTS, PatternCorpus


class ExternalMatches(PatternMethod):
    """Matches from another program.

    twinbench chose β on dev and judged test. It can't check what the program was trained on.
    """


class PatternExchange:
    """The files of `export` and `evaluate`. A question has another id in each fold."""

    stand_in = ExternalMatches

    def export(self, corpus: PatternCorpus, folds: Sequence[Fold], folder: Path) -> None:
        """Write questions.jsonl, and schemas.jsonl if there are any."""
        write_json_lines(folder / "questions.jsonl", (row for fold in folds for row in _rows(corpus, fold)))
        if corpus.schemas:
            schemas = (
                {"db_id": name, "tables": dict(each.tables), "links": each.links}
                for name, each in corpus.schemas.items()
            )
            write_json_lines(folder / "schemas.jsonl", schemas)

    def read(
        self, corpus: PatternCorpus, folds: Sequence[Fold], file: Path, read_rows: RowReader
    ) -> list[pd.DataFrame]:
        """A question may have several rows. They are ranked by distance, and then by their order."""
        pools = [pool_items(corpus, fold) for fold in folds]
        known = [
            {_id(corpus, fold, item): position for position, item in enumerate(pool)} | {"": NO_MATCH}
            for fold, pool in zip(folds, pools, strict=True)
        ]
        asked = {
            _id(corpus, fold, item): fold.index for fold in folds for item in (*fold.validation, *fold.test)
        }
        distances: dict[str, dict[int, float]] = defaultdict(dict)
        for record in read_rows(file, ("question", "nearest", "distance")):
            question, nearest = record.values["question"], record.values["nearest"]
            position = known[asked[question]].get(nearest) if question in asked else None
            if position is None or position in distances[question]:
                cause = (
                    "`question` must be a dev or test id, and `nearest` empty or the id of a train question "
                    "of the same fold that has an answer, each pair given once."
                )
                raise problem(file, record.line, f"{cause} The ids are in questions.jsonl.")
            distances[question][position] = read_number(file, record, "distance") if nearest else np.inf
        if missing := sorted(set(asked) - set(distances)):
            cause = f"No row for {counted(len(missing), 'question')}, such as {missing[0]}."
            raise problem(file, None, f"{cause} Give all of dev and test.")
        truth, frames = Truth(corpus), []
        for fold, pool in zip(folds, pools, strict=True):
            examples = [corpus.questions[item] for item in pool]
            padder = Padder([each.pattern for each in examples], [each.database for each in examples])
            parts = []
            for role, items in (("validation", fold.validation), ("test", fold.test)):
                found = _ranked([distances[_id(corpus, fold, item)] for item in items])
                found = padder.padded(found, TOP, [corpus.questions[item].database for item in items])
                parts.append(raw_frame(truth, role, items, pool, found))
            frames.append(pd.concat(parts, ignore_index=True))
        return frames


def _id(corpus: PatternCorpus, fold: Fold, item: int) -> str:
    """A question's exported id. It changes with the corpus, so that matches made for another are refused."""
    return f"q{digest(corpus.fingerprint, int(item) + fold.index * len(corpus.questions))[:12]}"


def _rows(corpus: PatternCorpus, fold: Fold) -> Iterator[dict[str, Any]]:
    for part, items in zip(PARTS, (fold.train, fold.validation, fold.test), strict=True):
        for item in items:
            question = corpus.questions[item]
            labels = {"pattern": question.pattern, "sql": question.sql, "skeleton": question.skeleton}
            yield {
                "id": _id(corpus, fold, item),
                "fold": fold.index,
                "split": part,
                "text": question.text,
                "db_id": question.database,
                **(dict.fromkeys(labels) if part == "test" else labels),
            }


def _ranked(rows: Sequence[dict[int, float]]) -> Matches:
    found = Matches.none(len(rows), TOP)
    for row, distances in enumerate(rows):
        best = sorted(distances, key=distances.__getitem__)[:TOP]
        found.nearest[row, : len(best)] = best
        found.distance[row, : len(best)] = [distances[at] for at in best]
    return found
