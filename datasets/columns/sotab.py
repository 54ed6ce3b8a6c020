"""SOTAB-SM: tables without headers, made from the schema.org markup of websites."""

import gzip
import json
from collections import defaultdict
from collections.abc import Sequence
from zipfile import ZipFile

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.columns.preparing import cached_corpus, csv_records, listed_pair
from twinbench.datasets.columns.wdc import BOARD_SPLITS, DEVELOPMENT_SPLITS, ORIGIN, wdc_source
from twinbench.datasets.download import fetch
from twinbench.tasks.columns.types import ColumnCorpus, ColumnPair

SOURCE = wdc_source(
    "sotab-sm",
    "sotab_sm/sotab_sm_v100.zip",
    "d749220aca7c7e0e376aeaf75853da5b4cea724dfabcde39d01158b7100be8d6",
)


class SotabSm(Dataset):
    """The benchmark's test part."""

    card = DatasetCard(
        description="Tables without headers, from websites. Columns of one schema.org property match.",
        source=ORIGIN,
        licence="BSD-3-Clause",
        labelled_by="The sites' owners, by their schema.org markup",
        caveats=(
            "Only the listed pairs of columns are judged.",
            "A match means the same property, so the name of a recipe matches the name of a hotel.",
            "Each table is in many pairs, but only the left one decides the group.",
        ),
    )

    def load(self) -> ColumnCorpus:
        """The group is the left table."""
        return cached_corpus("sotab-sm", lambda: _corpus(BOARD_SPLITS), SOURCE)


class SotabSmDev(Dataset):
    """The benchmark's training and validation parts."""

    card = SotabSm.card.model_copy(update={"development": True})

    def load(self) -> ColumnCorpus:
        """The group is the left table."""
        return cached_corpus("sotab-sm-dev", lambda: _corpus(DEVELOPMENT_SPLITS), SOURCE)


def _corpus(splits: Sequence[str]) -> ColumnCorpus:
    tables, pairs = {}, []
    with ZipFile(fetch(SOURCE)[0]) as archive:
        for split in splits:
            labels: dict[tuple[str, str], dict[ColumnPair, bool]] = defaultdict(dict)
            for record in csv_records(archive.read(f"{split}/{split}_correspondences_V100.csv")):
                columns = int(record["column_index_left"]), int(record["column_index_right"])
                labels[record["table_name_left"], record["table_name_right"]][columns] = (
                    record["label"] == "1"
                )

            for name in sorted({name for names in labels for name in names}):
                tables[name] = _table(archive.read(f"{split}/tables/{name}"))
            pairs += [listed_pair(left, right, labels[left, right]) for left, right in sorted(labels)]
    return ColumnCorpus(tables, tuple(pairs))


def _table(content: bytes) -> Table:
    """From gzipped JSON lines. Their keys are only positions, so the header is left empty."""
    lines = gzip.decompress(content).splitlines()
    rows = [list(json.loads(line, parse_int=str, parse_float=str).values()) for line in lines]
    return Table.of([[], *rows])
