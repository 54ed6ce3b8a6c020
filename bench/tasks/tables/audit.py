"""What a table corpus could give away: imbalance, duplicates, recurring candidates and leaking splits."""

from collections import Counter, defaultdict

import numpy as np

from twinbench.core.audit import rounded_means
from twinbench.core.errors import UserError
from twinbench.tasks.tables.record import SplitAudit, TableAudit, UnavailableSplit
from twinbench.tasks.tables.splits import SPLITS, Splitter
from twinbench.tasks.tables.types import TableCorpus


def audit(corpus: TableCorpus) -> TableAudit:
    """Count a corpus's pairs and tables, and what each split lets into training."""
    pairs, content = corpus.pairs, corpus.digests
    similar = sum(bool(pair.label) for pair in pairs)
    queries = {pair.query for pair in pairs}
    candidates = Counter(content[pair.candidate] for pair in pairs)
    labels = defaultdict(set)
    for pair in pairs:
        labels[content[pair.query], content[pair.candidate]].add(pair.label)
    both_ways = [(a, b) for a, b in labels if a < b and (b, a) in labels]
    return TableAudit(
        tables=len(corpus.tables),
        pairs=len(pairs),
        similar=similar,
        similar_share=round(similar / len(pairs), 4),
        queries=len(queries),
        queries_without_relevant=len(queries - {pair.query for pair in pairs if pair.grade > 0}),
        groups=len({pair.group for pair in pairs}),
        duplicate_tables=len(content) - len(set(content.values())),
        pairs_of_identical_tables=sum(content[pair.query] == content[pair.candidate] for pair in pairs),
        pairs_in_both_directions=len(both_ways),
        pairs_with_opposite_labels=sum(len(labels[a, b] | labels[b, a]) > 1 for a, b in both_ways),
        recurring_candidates=sum(count > 1 for count in candidates.values()),
        pairs_with_a_recurring_candidate=sum(count for count in candidates.values() if count > 1),
        most_pairs_of_one_candidate=max(candidates.values()),
        dropped=dict(corpus.dropped),
        splits={split: _leakage(Splitter(corpus, split)) for split in SPLITS},
    )


def _leakage(splitter: Splitter) -> SplitAudit | UnavailableSplit:
    """How many of its test tables the split lets into training, as a mean over its folds."""
    try:
        folds = splitter.folds()
    except UserError as error:
        return UnavailableSplit(unavailable=str(error))
    contents = splitter.contents
    by_fold = [
        {
            "test_tables_seen": np.isin(np.unique(contents[fold.test]), contents[fold.train]).mean(),
            "test_candidates_seen": np.isin(contents[fold.test, 1], contents[fold.train]).mean(),
            "training_pairs": len(fold.train),
            "training_pairs_dropped": fold.dropped,
        }
        for fold in folds
    ]
    return SplitAudit(folds=len(folds), **rounded_means(by_fold, digits=4))
