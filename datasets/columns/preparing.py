"""What the adapters of the column corpora share: their CSV files, listed labels, and the cache."""

import csv
import io
from collections.abc import Callable, Mapping

from twinbench.core.table import Table
from twinbench.datasets.cache import cached, code_version
from twinbench.datasets.download import RemoteFile
from twinbench.tasks.columns.types import ColumnCorpus, ColumnPair, MatchedTables


def cached_corpus(name: str, prepare: Callable[[], ColumnCorpus], source: RemoteFile) -> ColumnCorpus:
    """The corpus that `prepare` makes from `source`, with its columns shuffled."""
    versions = map(code_version, (prepare.__module__, ColumnCorpus.__module__))
    return cached(name, ColumnCorpus, lambda: prepare().shuffled(), source.checksum, *versions)


def csv_rows(content: bytes) -> list[list[str]]:
    """The rows of a corpus's own CSV file. Its dialect is known, so nothing is guessed."""
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def csv_records(content: bytes) -> list[dict[str, str]]:
    """The rows below the header of a corpus's own CSV file, by column name."""
    header, *rows = csv_rows(content)
    return [dict(zip(header, row, strict=True)) for row in rows]


def csv_table(content: bytes) -> Table:
    """A corpus's own CSV file as a table without a caption."""
    return Table.of(csv_rows(content))


def listed_pair(left: str, right: str, labels: Mapping[ColumnPair, bool]) -> MatchedTables:
    """Two tables of which only the listed pairs of columns are judged. The group is the left table."""
    matches = tuple(columns for columns, label in labels.items() if label)
    return MatchedTables(left, right, matches, group=left, judged=tuple(labels))
