"""The TabSim paper's rule for turning judgments on keyword queries into pairs of tables (section IV-A)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle, islice

from twinbench.core.hashing import digest
from twinbench.core.table import Table
from twinbench.tasks.tables.types import Pair, TableCorpus

Judgments = Mapping[str, Mapping[str, int]]  # keyword query -> table id -> grade

BOTH_LABELS = "pairs with both labels"
REPEATED = "pairs repeated under another keyword query"
UNSAMPLED = "pairs outside the sample"
_FEWEST_CANDIDATES = 10  # for a query table in a sample, so that its ranking means something


def pairs_from_judgments(
    judgments: Judgments, lowest_relevant: int, per_judgment: int | None = None
) -> tuple[tuple[Pair, ...], dict[str, int]]:
    """The pairs that the judgments imply, and what was dropped, by reason.

    Each relevant table is a query. It is similar to the other relevant tables of its keyword query, and
    dissimilar to the rest, so a similar pair comes in both directions. A pair that several keyword
    queries imply is kept under the first of them, unless they disagree.

    The pairs grow with the square of the judgments. `per_judgment` takes a fixed sample instead, of about
    that many for each judgment, at a cost that is linear too.
    """
    relevant_to: dict[str, set[str]] = defaultdict(set)
    irrelevant_to: dict[str, set[str]] = defaultdict(set)
    for keywords, graded in judgments.items():
        for table, grade in graded.items():
            (relevant_to if grade >= lowest_relevant else irrelevant_to)[table].add(keywords)

    def is_disputed(a: str, b: str) -> bool:
        dissimilar = relevant_to[a] & irrelevant_to[b] or relevant_to[b] & irrelevant_to[a]
        return bool(dissimilar and relevant_to[a] & relevant_to[b])

    kept: dict[tuple[str, str], Pair] = {}
    dropped: Counter[str] = Counter()
    for keywords, graded in sorted(judgments.items()):
        relevant = sorted(table for table in graded if graded[table] >= lowest_relevant)
        implied = len(relevant) * (len(graded) - 1)
        if per_judgment is None or implied <= per_judgment * len(graded):
            tables = sorted(graded)
            chosen = [(query, table) for query in relevant for table in tables if table != query]
        else:
            chosen = list(_sample(keywords, relevant, graded.keys() - relevant, per_judgment * len(graded)))
            dropped[UNSAMPLED] += implied - len(chosen)
        for sides in chosen:
            if is_disputed(*sides):
                dropped[BOTH_LABELS] += 1
            elif sides in kept:
                dropped[REPEATED] += 1
            else:
                grade = graded[sides[1]]
                similar = grade >= lowest_relevant
                kept[sides] = Pair(*sides, similar, float(grade) if similar else 0.0, keywords)
    return tuple(kept.values()), dict(dropped)


def _sample(
    keywords: str, relevant: Iterable[str], irrelevant: Iterable[str], budget: int
) -> Iterator[tuple[str, str]]:
    """Both labels keep their shares. Candidates are dealt out in turn, so that few tables recur."""
    relevant, irrelevant = shuffled(relevant, keywords), shuffled(irrelevant, keywords)
    others = len(relevant) + len(irrelevant) - 1
    count = min(max(budget // len(relevant), _FEWEST_CANDIDATES), others)
    similar = min(max(round(count * (len(relevant) - 1) / others), 1), len(relevant) - 1)
    dissimilar = min(max(count - similar, 1), len(irrelevant))
    relevant_turns, irrelevant_turns = cycle(relevant[::-1]), cycle(irrelevant)
    for query in relevant[: max(budget // count, 1)]:
        alike = islice((table for table in relevant_turns if table != query), similar)
        yield from ((query, table) for table in [*alike, *islice(irrelevant_turns, dissimilar)])


def shuffled(names: Iterable[str], *salt: str) -> list[str]:
    """In an order that looks random, but that the names and the salt alone decide."""
    return sorted(names, key=lambda name: digest(salt, name))


def corpus_of(tables: Mapping[str, Table], pairs: Iterable[Pair], dropped: Mapping[str, int]) -> TableCorpus:
    """With only the tables that some pair names, and only the reasons that dropped something."""
    kept = tuple(pairs)
    used = sorted({name for pair in kept for name in (pair.query, pair.candidate)})
    reasons = {reason: count for reason, count in dropped.items() if count}
    return TableCorpus({name: tables[name] for name in used}, kept, reasons)
