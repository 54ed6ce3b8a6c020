"""The TabSim paper's rule for turning judgments on keyword queries into pairs of tables (section IV-A)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from twinbench.core.hashing import digest
from twinbench.core.table import Table
from twinbench.tasks.tables.types import Pair, TableCorpus

Judgments = Mapping[str, Mapping[str, int]]  # keyword query -> table id -> grade

BOTH_LABELS = "pairs with both labels"
REPEATED = "pairs repeated under another keyword query"


def pairs_from_judgments(
    judgments: Judgments, lowest_relevant: int
) -> tuple[tuple[Pair, ...], dict[str, int]]:
    """Every pair that the judgments imply, and what was dropped, by reason.

    Each relevant table is a query. It is similar to the other relevant tables of its keyword query, and
    dissimilar to the rest, so a similar pair comes in both directions. A pair that several keyword
    queries imply is kept under the first of them, unless they disagree.
    """
    implied = list(_implied_pairs(judgments, lowest_relevant))
    similar = {(pair.query, pair.candidate) for pair in implied if pair.label}
    disputed = similar & {(pair.query, pair.candidate) for pair in implied if not pair.label}
    kept: dict[tuple[str, str], Pair] = {}
    dropped: Counter[str] = Counter()
    for pair in implied:
        sides = (pair.query, pair.candidate)
        if sides in disputed or sides[::-1] in disputed:
            dropped[BOTH_LABELS] += 1
        elif sides in kept:
            dropped[REPEATED] += 1
        else:
            kept[sides] = pair
    return tuple(kept.values()), dict(dropped)


def _implied_pairs(judgments: Judgments, lowest_relevant: int) -> Iterator[Pair]:
    for keywords in sorted(judgments):
        graded = sorted(judgments[keywords].items())
        for query in (table for table, grade in graded if grade >= lowest_relevant):
            for candidate, grade in graded:
                if candidate != query:
                    similar = grade >= lowest_relevant
                    yield Pair(query, candidate, similar, float(grade) if similar else 0.0, keywords)


def shuffled(names: Iterable[str], *salt: str) -> list[str]:
    """In an order that looks random, but that the names and the salt alone decide."""
    return sorted(names, key=lambda name: digest(salt, name))


def corpus_of(tables: Mapping[str, Table], pairs: Iterable[Pair], dropped: Mapping[str, int]) -> TableCorpus:
    """With only the tables that some pair names, and only the reasons that dropped something."""
    kept = tuple(pairs)
    used = sorted({name for pair in kept for name in (pair.query, pair.candidate)})
    reasons = {reason: count for reason, count in dropped.items() if count}
    return TableCorpus({name: tables[name] for name in used}, kept, reasons)
