"""The counts of a corpus of matched columns, and what a random order scores on it."""

import numpy as np

from twinbench.core.audit import Spread, rounded_means
from twinbench.tasks.columns.metrics import pair_counts
from twinbench.tasks.columns.record import ColumnAudit
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables


def audit(corpus: ColumnCorpus) -> ColumnAudit:
    """Count the corpus's tables, columns and matches."""
    columns = [column for table in corpus.tables.values() for column in table.columns]
    matches = [len(pair.matches) for pair in corpus.pairs]
    return ColumnAudit(
        tables=len(corpus.tables),
        duplicate_tables=len(corpus.tables) - len(set(corpus.digests.values())),
        columns=len(columns),
        columns_without_a_name=sum(not column[0] for column in columns),
        columns_without_values=sum(not any(column[1:]) for column in columns),
        table_pairs=len(corpus.pairs),
        table_pairs_with_a_match=sum(map(bool, matches)),
        groups=len({pair.group for pair in corpus.pairs}),
        judged_column_pairs=sum(int(corpus.labels(pair)[1].sum()) for pair in corpus.pairs),
        matches=sum(matches),
        matches_per_table_pair=Spread.of(matches),
        matches_with_equal_names=sum(_equal_names(corpus, pair) for pair in corpus.pairs),
        chance=rounded_means([_chance(corpus, pair) for pair in corpus.pairs if pair.matches]),
        dropped=dict(corpus.dropped),
    )


def _equal_names(corpus: ColumnCorpus, pair: MatchedTables) -> int:
    left, right = corpus.tables[pair.left].header, corpus.tables[pair.right].header
    return sum("" != left[row].casefold() == right[column].casefold() for row, column in pair.matches)


def _chance(corpus: ColumnCorpus, pair: MatchedTables) -> dict[str, float]:
    """Metrics average over ties, so equal scores give the mean of all orders."""
    truth, judged = corpus.labels(pair)
    counts = pair_counts(truth, judged, np.zeros(truth.shape), threshold=0)
    return {name: counts[name] for name in ("recall_at_truth", "mrr")}
