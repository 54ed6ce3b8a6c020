"""Exporting pairs of tables, and reading the scores that another program gives their columns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from twinbench.core.arrays import Floats
from twinbench.core.exchange import (
    FileRow,
    GivenScores,
    RowReader,
    exported_id,
    read_label,
    read_number,
    table_record,
    write_json_lines,
)
from twinbench.core.problems import problem
from twinbench.core.task import Fold
from twinbench.tasks.columns.contract import ColumnMatcher
from twinbench.tasks.columns.positions import SIDES, column_position
from twinbench.tasks.columns.prediction import frame_of
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables

_TablePair = tuple[str, str]  # exported ids


class ExternalColumnScores(ColumnMatcher):
    """Scores from another program.

    twinbench judged them by the rules of this board. It can't check what the program was shown.
    """


class ColumnExchange:
    """Writes tables.jsonl and pairs.csv without labels, and reads scores for pairs of columns."""

    stand_in = ExternalColumnScores

    def export(self, corpus: ColumnCorpus, folds: Sequence[Fold], folder: Path) -> None:
        """Ids come from content, and so does the order of the columns, so neither gives an answer away."""
        tables = {exported_id(content): corpus.tables[name] for name, content in corpus.digests.items()}
        write_json_lines(folder / "tables.jsonl", (table_record(key, tables[key]) for key in sorted(tables)))
        pairs = sorted({_ids(corpus, pair) for pair in corpus.pairs})
        pd.DataFrame(pairs, columns=list(SIDES)).to_csv(folder / "pairs.csv", index=False)

    def read(
        self, corpus: ColumnCorpus, folds: Sequence[Fold], file: Path, read_rows: RowReader
    ) -> list[pd.DataFrame]:
        """The pairs of columns that have no row tie for the last rank, and aren't declared."""
        pairs = {_ids(corpus, pair): pair for pair in corpus.pairs}
        rows: dict[_TablePair, list[FileRow]] = {ids: [] for ids in pairs}
        for row in read_rows(file, (*SIDES, "score")):
            ids = row.values["left"], row.values["right"]
            if ids not in pairs:
                cure = "Use the ids of the exported pairs.csv, each on its own side."
                raise problem(file, row.line, f"Not a pair of tables of this corpus. {cure}")
            rows[ids].append(row)
        if not any(rows.values()):
            raise problem(file, None, "No scores in it. Write a row for each pair of columns that has one.")
        answers = {ids: _answer(corpus, pair, file, rows[ids]) for ids, pair in pairs.items()}
        return [frame_of(corpus, (answers[_ids(corpus, pair)] for pair in corpus.pairs))]


def _ids(corpus: ColumnCorpus, pair: MatchedTables) -> _TablePair:
    return exported_id(corpus.digests[pair.left]), exported_id(corpus.digests[pair.right])


def _answer(
    corpus: ColumnCorpus, pair: MatchedTables, file: Path, rows: Sequence[FileRow]
) -> tuple[Floats, Floats]:
    """The scores of one pair of tables, and for each the threshold that declares it or doesn't."""
    left, right = corpus.tables[pair.left], corpus.tables[pair.right]
    shape = len(left.header), len(right.header)
    scores, thresholds = np.full(shape, np.nan), np.full(shape, np.inf)
    given = GivenScores(file, "These two columns already have another score. Keep one.")
    for row in rows:
        at = column_position(file, row, "left", left), column_position(file, row, "right", right)
        scores[at] = read_number(file, row, "score")
        given.add(at, scores[at], row.line)
        if "match" not in row.values:
            thresholds[at] = ExternalColumnScores.threshold
        elif row.values["match"] and read_label(file, row, "match"):
            thresholds[at] = -np.inf
    below_all = np.nextafter(min(given.values(), default=0) - 1, -np.inf)
    return np.nan_to_num(scores, nan=below_all), thresholds
