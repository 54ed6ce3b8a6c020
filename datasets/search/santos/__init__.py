"""SANTOS Small: slices of open-government tables, less the 25 largest."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.progress import progress_bar
from twinbench.core.table import Table
from twinbench.datasets import readers
from twinbench.datasets.download import (
    RemoteFile,
    fetch,
    github_archive,
    github_url,
    repository_files,
    unpickle_plain,
)
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import SAMPLE_ROWS, read_content
from twinbench.datasets.search.cache import cached_lake
from twinbench.tasks.search.types import Query, SearchCorpus

TABLES = 525
_FOLDER = "benchmark/santos_benchmark/datalake/"


@cache
def left_out() -> frozenset[str]:
    """The largest tables. Leaving them out makes the whole repository and an extract of it give one lake."""
    return frozenset(files(__name__).joinpath("tables-left-out.txt").read_text("utf-8").splitlines())


def is_read(path: str) -> bool:
    """Whether a file of the repository is a table of the lake."""
    return path.startswith(_FOLDER) and path.endswith(".csv") and path.removeprefix(_FOLDER) not in left_out()


ARCHIVE = github_archive(
    "santos",
    "CrankyLover/TableNG",
    "1fa39a49b3c44718ab2274ae6fedcc1370fda4c7",
    is_read,
    "f731170af30e25408e18b6494e52d15cd3dca4d6760673ec6492b1f409960d42",
)
LABELS = RemoteFile(
    "santos",
    "santosUnionBenchmark.pickle",
    github_url(
        "northeastern-datalab/santos",
        "2d1289a38139c9616112b07e17764eef91cf6f06",
        "groundtruth/santosUnionBenchmark.pickle",
    ),
    "faa927edacbedb198a6328292a5df6e2ccf70a6a67b817208be9d6f9536790c4",
)


class Santos(Dataset):
    """Its queries are tables of the lake."""

    card = DatasetCard(
        description="Slices of open-government tables. Slices of one source table are relevant.",
        source="SANTOS Small (Khatiwada et al. 2023), https://github.com/northeastern-datalab/santos, "
        "with the tables from a third party's copy, https://github.com/CrankyLover/TableNG",
        licence="None stated",
        labelled_by="Its authors, by slicing the source tables",
        caveats=(
            "It lacks the 25 largest tables, and no query is its own hit: papers' scores aren't comparable.",
            "The board is nearly saturated, and headers alone nearly solve it.",
            f"A longer table is read as a sample of {SAMPLE_ROWS:,} rows. Four tables repeat another.",
        ),
    )

    def load(self) -> SearchCorpus:
        """The group is the source table."""
        return cached_lake("santos", _lake, readers.VERSION, SAMPLE_ROWS)


def _lake(folder: Path) -> SearchCorpus:
    archive, labels = fetch(ARCHIVE, LABELS)
    truth = unpickle_plain(labels.read_bytes(), labels.name)
    present: set[str] = set()
    dropped = {"the largest tables": len(left_out())}

    def tables() -> Iterator[tuple[str, Table]]:
        with progress_bar("Reading santos", TABLES) as advance:
            for path, content in repository_files(archive, is_read):
                name = path.removeprefix(_FOLDER)
                present.add(name)
                yield name, read_content(name, content, max_rows=SAMPLE_ROWS)[0]
                advance()

    def queries() -> Iterator[Query]:
        dropped["queries that are among the largest tables"] = len(truth.keys() - present)
        dropped["labelled tables that no copy has"] = len(set().union(*truth.values()) - present - left_out())
        for query in truth.keys() & present:
            yield Query(query, dict.fromkeys(present.intersection(truth[query]), 1.0), family(query))

    # The files are pinned by their checksum, so a guessed encoding is nothing for the user to check.
    with guessed_encodings():
        return SearchCorpus.of(tables(), queries(), dropped=dropped, folder=folder)


def family(name: str) -> str:
    """The stem that the slices of one source table share."""
    return re.sub(r"_([0-9]+|[ab])\.csv$", "", name)
