"""Alaska: the specifications of products on shops' websites."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.columns.preparing import cached_corpus, csv_rows, csv_table
from twinbench.datasets.download import fetch, github_archive, repository_files
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables

_FOLDER = "data/Alaska/"


def _is_read(path: str) -> bool:
    return bool(re.fullmatch(rf"{_FOLDER}(camera|monitor|notebook)/(source|ground_truth)/[^/]+\.csv", path))


SOURCE = github_archive(
    "alaska",
    "avielhauer/schematch",
    "1e0ef3baca36504118f55fd380dba59696b28097",
    _is_read,
    "ba91e576e0b4aef4881c20e75d5c39b183c1b34b443e0c4b34a1242cc9774d4a",
)


class Alaska(Dataset):
    """Cameras and monitors."""

    card = DatasetCard(
        description="Shops' tables of cameras and monitors. Columns that hold the same attribute match.",
        source="Alaska (Crescenzi et al. 2021), as converted in https://github.com/avielhauer/schematch",
        licence="MIT",
        labelled_by="Its authors mapped columns to attributes; the matches are derived",
        caveats=(
            "That two sites are a pair, whose columns match if they share an attribute, is our derivation.",
            "The labels are incomplete, so only labelled columns are kept.",
            "This copy is a third party's, and lacks six large sources. Its commit belongs to a pull "
            "request, so its address may not last.",
        ),
    )

    def load(self) -> ColumnCorpus:
        """The group is the left site."""
        return cached_corpus("alaska", lambda: _corpus(["camera", "monitor"]), SOURCE)


class AlaskaDev(Dataset):
    """Notebooks."""

    card = Alaska.card.model_copy(
        update={
            "description": "Shops' tables of notebooks. Columns that hold the same attribute match.",
            "development": True,
            "caveats": (*Alaska.card.caveats, "Some of its shops also sell the products of alaska."),
        }
    )

    def load(self) -> ColumnCorpus:
        """The group is the left site."""
        return cached_corpus("alaska-dev", lambda: _corpus(["notebook"]), SOURCE)


def _corpus(verticals: Sequence[str]) -> ColumnCorpus:
    [archive] = fetch(SOURCE)
    files = {path.removeprefix(_FOLDER): body for path, body in repository_files(archive, _is_read)}
    tables, pairs, unlabelled_sites, unlabelled_columns = {}, [], 0, 0
    for vertical in verticals:
        attributes = {}  # by table: 0 or 1, (labelled columns, attributes)
        for site in _sites(files, vertical):
            labels = np.array(csv_rows(files.get(f"{vertical}/ground_truth/{site}___target.csv", b"")), int)
            if not labels.any():
                unlabelled_sites += 1
                continue
            kept = np.flatnonzero(labels.any(axis=1)).tolist()
            unlabelled_columns += len(labels) - len(kept)
            rows = csv_table(files[f"{vertical}/source/{site}.csv"]).rows
            tables[f"{vertical}/{site}"] = Table.of([row[column] for column in kept] for row in rows)
            attributes[f"{vertical}/{site}"] = labels[kept]

        for left, right in combinations(attributes, 2):
            shared = np.argwhere(attributes[left] @ attributes[right].T).tolist()
            matches = tuple((row, column) for row, column in shared)
            pairs.append(MatchedTables(left, right, matches, group=left))
    dropped = {"sites without labels": unlabelled_sites, "columns without a label": unlabelled_columns}
    return ColumnCorpus(tables, tuple(pairs), dropped)


def _sites(files: Mapping[str, bytes], vertical: str) -> list[str]:
    folder = f"{vertical}/source/"
    return sorted(path.removeprefix(folder).removesuffix(".csv") for path in files if path.startswith(folder))
