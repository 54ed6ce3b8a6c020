import pickle
from collections import Counter
from pathlib import PurePosixPath

import pytest

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.tables.pmc import Pmc, read_pmc
from twinbench.tasks.tables.types import Pair


def test_the_papers_counts(mirror):
    corpus = Pmc().load()
    assert len(corpus.pairs) == 1391
    assert sum(pair.label for pair in corpus.pairs) == 542
    assert len({(pair.query, pair.fold) for pair in corpus.pairs}) == 149
    assert Counter(pair.fold for pair in corpus.pairs) == {0: 300, 1: 299, 2: 300, 3: 267, 4: 225}
    assert (len(corpus.tables), len(set(corpus.digests.values()))) == (640, 638)
    assert corpus.fingerprint == "a8608533c77cc701"


def test_labels_grades_and_text(tmp_path):
    first, second = (f"'Lakes--PMC{number}.nxml'-%22T1%22.pickle" for number in (1, 2))
    ragged = [[" Angle &#x003b8;", "\\n Depth\\t(m) \\n"], ["5\\' end \\\\nu"]]
    folds = [
        [(" A ", "B", ragged, [["x"]], 2.0, first, second, 5.0)],
        [("B", "A", [["x"]], ragged, 3.0, second, first, 6.0)],
    ]
    (tmp_path / "tables.pickle").write_bytes(pickle.dumps(folds))
    corpus = read_pmc(tmp_path / "tables.pickle")
    assert corpus.tables["PMC1/T1"] == Table("A", (("Angle θ", "Depth (m)"), ("5' end \\nu", "")))
    assert corpus.pairs == (
        Pair("PMC1/T1", "PMC2/T1", True, 1, "PMC1/T1", 0),
        Pair("PMC2/T1", "PMC1/T1", False, 0, "PMC2/T1", 1),
    )


def test_a_pickle_that_names_any_class_is_refused(tmp_path):
    (tmp_path / "tables.pickle").write_bytes(pickle.dumps([PurePosixPath("lakes")]))
    with pytest.raises(UserError, match="not plain data"):
        read_pmc(tmp_path / "tables.pickle")
