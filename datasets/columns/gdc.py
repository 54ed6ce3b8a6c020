"""GDC-SM: the tables of ten cancer studies, against the schema of the Genomic Data Commons."""

import re

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.datasets.columns.preparing import cached_corpus, csv_rows, csv_table
from twinbench.datasets.download import fetch, github_archive, repository_files
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables

_FOLDER = "gdc-benchmark/data/"
_TARGET = "target-tables/gdc_unique_columns_concat_values.csv"


def _is_read(path: str) -> bool:
    return bool(re.fullmatch(rf"{_FOLDER}((input-tables|ground-truth)/[^/]+\.csv|{_TARGET})", path))


SOURCE = github_archive(
    "gdc",
    "VIDA-NYU/magneto-matcher",
    "35c57976f772cb4af080097d9a2a06bc06c33341",
    _is_read,
    "9b5b9416e5cbc531ffb8b90e2624f092d8eb945137f4526c1492a16bdc4e31a8",
)


class Gdc(Dataset):
    """Each study's table is paired with the one target table."""

    card = DatasetCard(
        description="Ten cancer studies' tables, each against the 736 columns of the Genomic Data Commons.",
        source="GDC-SM (Liu et al., PVLDB 2025), https://github.com/VIDA-NYU/magneto-matcher",
        licence="The repository is Apache-2.0; none is stated for the data",
        labelled_by="Biomedical experts, at least three a table",
        caveats=(
            "Each target column lists a vocabulary, so its rows mean nothing. 380 of them are empty.",
            "There are only ten pairs of tables, so the intervals are wide.",
        ),
    )

    def load(self) -> ColumnCorpus:
        """Every pair of columns counts as judged. The group is the study."""
        return cached_corpus("gdc", _corpus, SOURCE)


def _corpus() -> ColumnCorpus:
    [archive] = fetch(SOURCE)
    files = {path.removeprefix(_FOLDER): body for path, body in repository_files(archive, _is_read)}
    target = csv_table(files[_TARGET])
    tables, pairs = {"gdc": target}, []
    for path in sorted(files):
        if not path.startswith("input-tables/"):
            continue
        study = path.removeprefix("input-tables/").removesuffix(".csv")
        table = tables[study] = csv_table(files[path])
        _, *names = csv_rows(files[f"ground-truth/{study}.csv"])
        matches = tuple((table.header.index(left), target.header.index(right)) for left, right in names)
        pairs.append(MatchedTables(study, "gdc", matches, group=study))
    return ColumnCorpus(tables, tuple(pairs))
