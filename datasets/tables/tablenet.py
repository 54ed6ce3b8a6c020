"""TableNet's aligned Wikipedia tables: the TabSim paper's Wikipedia corpus."""

import csv
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.errors import UserError
from twinbench.core.progress import progress_bar
from twinbench.core.table import Table
from twinbench.datasets.cache import cached
from twinbench.datasets.download import DAMAGE, RemoteFile, fetch
from twinbench.datasets.limits import check_size
from twinbench.datasets.tables.pairing import corpus_of
from twinbench.tasks.tables.types import Pair, TableCorpus

_GRADES = {"equivalent": 2, "subpartof": 1, "noalignment": 0}
_MALFORMED = (*DAMAGE, ValueError, KeyError, TypeError, AttributeError, csv.Error)


class _Judgment(NamedTuple):
    article: str
    query: str
    candidate: str
    grade: int


def _read_labels(path: Path) -> list[_Judgment]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            judgments = [
                _Judgment(
                    row["entity_a"], row["tbl_id_a"], row["tbl_id_b"], _GRADES[row["label"].strip().lower()]
                )
                for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            ]
    except _MALFORMED as error:
        raise _damaged(path, repr(error)) from error
    if not judgments:
        raise _damaged(path, "no labels")
    return judgments


def _table_records(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """By id, an article at a time: the whole dump holds three million tables."""
    with gzip.open(path) as lines, progress_bar(f"Reading {path.name}", None):
        for line in filter(bytes.strip, lines):
            for section in json.loads(line).get("sections", ()):
                yield from ((str(record["id"]), record) for record in section.get("tables", ()))


def _read_tables(path: Path, wanted: Container[str] = ()) -> dict[str, Table]:
    """Those of the wanted tables that have a cell."""
    tables: dict[str, Table] = {}
    try:
        for name, record in _table_records(path):
            if name in wanted and (table := _table(record)) and tables.setdefault(name, table) != table:
                raise _damaged(path, f"two tables have the id {name}")
    except _MALFORMED as error:
        raise _damaged(path, f"{type(error).__name__}: {str(error)[:80]}") from error
    return tables


def _table(record: Mapping[str, Any]) -> Table | None:
    last_level = max(record.get("header", ()), key=lambda level: level["level"], default={"columns": ()})
    # Upstream already repeats a spanning header in each of its columns, so `col_span` is ignored.
    rows = [[str(column["name"]) for column in last_level["columns"]]] if last_level["columns"] else []
    ordered = sorted(record.get("rows", ()), key=lambda row: row["row_index"])
    for row in ordered:
        # Empty cells aren't listed.
        cells = {int(cell["col_index"]): str(cell["value"]) for cell in row["values"]}
        width = max(cells, default=-1) + 1
        check_size(width * len(ordered))
        rows.append([cells.get(column, "") for column in range(width)])
    return Table.of(rows, record.get("caption") or "") if any(rows) else None


def _damaged(path: Path, cause: str) -> UserError:
    return UserError(f"{path} is damaged, or not in TableNet's format ({cause}). Replace it with a new copy.")


_DATA = "http://l3s.de/~fetahu/wiki_tables/data"
_LABELS = "table_pair_evaluation_eq_sub_irrel_labels.tsv"
_TABLES = "structured_html_table_data_ground_truth.json.gz"
SOURCES = (
    RemoteFile("tablenet", _LABELS, f"{_DATA}/gt_data/{_LABELS}", None, _read_labels),
    RemoteFile(
        "tablenet",
        _TABLES,
        f"{_DATA}/table_data/html_data/{_TABLES}",
        None,
        _read_tables,
        other_names=("structured_html_table_data.json.gz",),
    ),
)


class TableNet(Dataset):
    """Pairs of Wikipedia tables whose schemas were judged."""

    card = DatasetCard(
        description="Wikipedia tables. Two are similar if one's schema equals or holds the other's.",
        source="Fetahu, Anand and Koutraki 2019, https://github.com/bfetahu/wiki_tables",
        licence="Not known",
        labelled_by="TableNet's authors published the labels",
        caveats=(
            "Never run on the real files: it is tested on files written in their documented format.",
            "No checksums are known, and upstream uses plain HTTP, so a download is checked for its format "
            "only. Compare the counts with the paper's: 8,162 similar pairs and 8,882 dissimilar ones.",
        ),
    )

    def load(self) -> TableCorpus:
        """Downloaded and prepared on first use."""
        paths = fetch(*SOURCES)
        stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
        return cached("tablenet", TableCorpus, lambda: read_tablenet(*paths), stamps)


def read_tablenet(labels: Path, dump: Path) -> TableCorpus:
    """The labelled pairs whose tables the dump holds."""
    judgments = sorted(_read_labels(labels))
    tables = _read_tables(dump, {name for each in judgments for name in (each.query, each.candidate)})
    by_pair = defaultdict(list)
    for judgment in judgments:
        by_pair[judgment.query, judgment.candidate].append(judgment)
    pairs = []
    dropped: Counter[str] = Counter()
    for first, *repeats in by_pair.values():
        if first.query not in tables or first.candidate not in tables:
            dropped["pairs whose table is missing or empty"] += 1 + len(repeats)
        elif any(repeat.grade != first.grade for repeat in repeats):
            dropped["pairs with two grades"] += 1 + len(repeats)
        else:
            dropped["repeated pairs"] += len(repeats)
            pairs.append(
                Pair(first.query, first.candidate, first.grade > 0, float(first.grade), first.article)
            )
    if not pairs:
        raise UserError(f"{dump} holds the tables of no pair in {labels.name}. Get both from {_DATA}/")
    return corpus_of(tables, pairs, dropped)
