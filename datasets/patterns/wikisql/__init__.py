"""WikiSQL: questions about Wikipedia tables, each with its SQL template."""

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.cache import cached
from twinbench.datasets.download import fetch
from twinbench.datasets.patterns.wikisql.archive import (
    read_official_splits,
    read_training_tables,
    read_typed_by_cells,
)
from twinbench.datasets.patterns.wikisql.sources import SOURCE, lines_left_out
from twinbench.tasks.patterns.types import PatternCorpus

_SOURCE = "Zhong, Xiong and Socher 2017, https://github.com/salesforce/WikiSQL"
_LABELLED_BY = "Crowd workers wrote the questions; the templates are derived from WikiSQL's queries"
_NOT_THE_PAPERS = (
    "The paper's cleaned data was never released, and its training set was larger (about 61,300 questions). "
    "The filter and the column types are our reading of its description."
)


# Of the templates and the filter. Raise it when they change, or cached corpora will keep the old.
_VERSION = 1


class WikiSql(Dataset):
    """The official splits, with the declared types of columns."""

    card = DatasetCard(
        description="WikiSQL's questions with their SQL templates, on the official splits.",
        source=_SOURCE,
        licence="BSD-3-Clause",
        labelled_by=_LABELLED_BY,
        caveats=(
            _NOT_THE_PAPERS,
            "Before the filter, test covers 15,482 of 15,878 questions: the rest select a column of unknown "
            "type. 300 of those left out are COUNT questions, a fifth of that kind. Dev is whole.",
            "The published results come from a reassembled copy of the archive. Its questions are verified, "
            "but most of its train and test column types are derived. A copy that types a column "
            "differently has another fingerprint, and other counts of `type` in its audit.",
        ),
    )

    def load(self) -> PatternCorpus:
        """Download, verify and parse it, or take it from the cache."""
        left_out = lines_left_out()
        return cached(
            "wikisql",
            PatternCorpus,
            lambda: read_official_splits(fetch(SOURCE)[0], set(left_out)),
            SOURCE.checksum,
            left_out,
            _VERSION,
        )


class WikiSqlCells(Dataset):
    """Columns typed by their cells, as in the paper. That needs the training tables: the split is ours."""

    card = DatasetCard(
        description="WikiSQL's training set, in our own split by table, with columns typed by their cells.",
        source=_SOURCE,
        licence="BSD-3-Clause",
        labelled_by=_LABELLED_BY,
        caveats=(
            _NOT_THE_PAPERS,
            "Its dev and test questions are training questions of wikisql, so the two aren't comparable.",
        ),
    )

    def load(self) -> PatternCorpus:
        """Download, verify and parse it, or take it from the cache."""
        return cached(
            "wikisql-cells",
            PatternCorpus,
            lambda: read_typed_by_cells(*fetch(SOURCE)),
            SOURCE.checksum,
            _VERSION,
        )


def training_tables() -> list[Table]:
    """The 18,585 tables of the official training set. They have no captions."""
    return cached(
        "wikisql-tables", list[Table], lambda: read_training_tables(*fetch(SOURCE)), SOURCE.checksum
    )
