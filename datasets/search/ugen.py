"""UGEN-V1: tables that a language model wrote, with manual labels and three systems' rankings."""

import csv
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.download import fetch, github_archive, repository_files, unpickle_plain
from twinbench.datasets.search.cache import cached_lake
from twinbench.tasks.search.types import Query, SearchCorpus

_TABLES = "data/ugen_v1"
_LABELS = "manual_benchmark_validation_results/ugen_v1_eval_groundtruth.csv"
_RANKINGS = {
    system: f"evaluation/new_stats/ugen_v1_benchmark_result_by_{system.lower()}.pickle"
    for system in ("Starmie", "SANTOS", "D3L")
}
_RULER = re.compile(r"[\s|:_=+-]*")


def _is_read(path: str) -> bool:
    is_table = re.fullmatch(rf"{_TABLES}/(datalake|query)/[^/]+\.csv", path)
    return bool(is_table) or path in (_LABELS, *_RANKINGS.values())


SOURCE = github_archive(
    "ugen",
    "northeastern-datalab/gen",
    "ffeced7abe6c640f5e86d6bf73f80d5c187aa8b1",
    _is_read,
    "d480ad8a3641e1fb92a85882b4c8d68ab27f5ecef7c4f2b23f96be0d269bbbce",
)


class Ugen(Dataset):
    """1,000 tables on 50 topics, and a query for each topic that isn't in the lake."""

    card = DatasetCard(
        description="Tables that a language model wrote on 50 topics. Unionable tables are relevant.",
        source="UGEN-V1 (Pal et al. 2023), https://github.com/northeastern-datalab/gen",
        licence="MIT",
        labelled_by="Its authors judged each query's 20 tables of the same topic",
        caveats=(
            "A language model wrote the tables: they are small, and some are ragged or a header alone.",
            "The labels are the authors' manual ones, not the generated ones that most papers report on.",
            "Labels 1 and 2 count alike, since the authors define no grades. Other topics are irrelevant.",
        ),
    )

    def load(self) -> SearchCorpus:
        """With the rankings of Starmie, SANTOS and D3L, as the UGEN authors ran them."""
        return cached_lake("ugen", _lake)


def _lake(folder: Path) -> SearchCorpus:
    files = dict(repository_files(fetch(SOURCE)[0], _is_read))
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    blank = 0
    for row in csv.DictReader(files[_LABELS].decode().splitlines()):
        if label := row["manual_unionable"].strip():
            grades[row["query_table"]][row["data_lake_table"]] = min(float(label), 1.0)
        else:
            blank += 1
    return SearchCorpus.of(
        _tables(files, "datalake"),
        [Query(name, judged) for name, judged in grades.items()],
        _tables(files, "query"),
        dropped={"blank judgments": blank},
        quoted={system: _ranking(unpickle_plain(files[path], path)) for system, path in _RANKINGS.items()},
        folder=folder,
    )


def _tables(files: Mapping[str, bytes], part: str) -> dict[str, Table]:
    prefix = f"{_TABLES}/{part}/"
    return {
        path.removeprefix(prefix): piped_table(content.decode())
        for path, content in files.items()
        if path.startswith(prefix)
    }


def piped_table(text: str) -> Table:
    """From lines of cells between bars, with or without outer bars and rulers."""
    lines = (line.strip() for line in text.splitlines() if not _RULER.fullmatch(line))
    return Table.of([cell.strip() for cell in line.strip("|").split("|")] for line in lines)


def _ranking(published: Any) -> dict[str, list[str]]:
    if isinstance(published, dict):
        return published
    # Starmie's has a record for each query and each k, and its names lack their ending.
    rising = sorted(published, key=lambda record: len(record["result_set"]))
    return {record["query_table"]: [f"{name}.csv" for name in record["result_set"]] for record in rising}
