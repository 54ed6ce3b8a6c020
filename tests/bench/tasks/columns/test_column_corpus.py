"""A corpus of matched columns, and the check of a matcher's scores."""

from dataclasses import replace

import numpy as np
import pytest

from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.columns.contract import ColumnMatcher, checked_scores
from twinbench.tasks.columns.task import TASK
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables


def corpus_of(left, right):
    """Columns of one letter match, and "z" isn't judged."""
    pairs = [(row, column) for row in range(len(left)) for column in range(len(right))]
    matches = tuple((row, column) for row, column in pairs if left[row] == right[column])
    judged = tuple((row, column) for row, column in pairs if left[row] != "z")
    tables = {"left": Table.of([left, left]), "right": Table.of([right])}
    return ColumnCorpus(tables, (MatchedTables("left", "right", matches, "group", judged),))


def test_shuffling_moves_the_labels_with_the_columns():
    corpus = corpus_of("abcdez", "abcxy").shuffled()
    left, right = (np.array(corpus.tables[name].header) for name in ("left", "right"))
    truth, judged = corpus.labels(corpus.pairs[0])
    assert "".join(left) != "abcdez"
    assert (truth == (left[:, None] == right)).all()
    assert (judged == (left[:, None] != "z")).all()


def test_a_shuffled_corpus_forgets_the_order_of_its_source():
    corpus = corpus_of("abcdez", "abcxy").shuffled()
    assert corpus == corpus_of("zedcba", "xaybc").shuffled() == corpus.shuffled()
    assert corpus.fingerprint != corpus_of("abcdez", "abcxe").shuffled().fingerprint


def test_a_matcher_never_sees_the_name_of_a_worksheet():
    corpus = corpus_of("abc", "abx")
    tables = {name: replace(table, sheet="Customers") for name, table in corpus.tables.items()}
    shown = TASK.canonical(replace(corpus, tables=tables))
    assert {table.sheet for table in shown.tables.values()} == {""}
    assert shown.fingerprint == TASK.canonical(corpus).fingerprint


@pytest.mark.parametrize("returned", [np.zeros((1, 2)), [[0.0], [np.nan]], {("a", "c"): 1.0}, None])
def test_malformed_scores_are_refused(returned):
    class Malformed(ColumnMatcher):
        def score(self, left, right):
            return returned

    with pytest.raises(UserError, match=r"Malformed.score\(\) must return .* shape \(2, 1\)"):
        checked_scores(Malformed(Config(), Context()), Table.of(["ab"]), Table.of(["c"]))
