"""A matcher's worst errors: the wrong matches that it is surest of, and the true ones that it ranks last."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.excerpt import SHOWN_CHARACTERS
from twinbench.core.mistakes import Mistake, Mistakes, Panel, Side
from twinbench.tasks.columns.prediction import ScoredPair
from twinbench.tasks.columns.types import ColumnCorpus

ERRORS_KEPT = 10  # of each kind
VALUES_SHOWN = 8
MATCHES_SHOWN = 3

# How bad the error is, and the positions of its left and right column.
_Error = tuple[float, int, int]


def worst_mistakes(corpus: ColumnCorpus, pairs: Sequence[ScoredPair]) -> Mistakes:
    """A group gives a second error of a kind only once every group has given one."""
    errors = []
    for kind, errors_in in (("Wrong match", _wrong_matches), ("Missed match", _missed_matches)):
        for pair, (_, row, column) in _worst(pairs, errors_in):
            errors.append(_described(corpus, pair, kind, row, column))
    return Mistakes(errors=errors)


def _wrong_matches(pair: ScoredPair) -> list[_Error]:
    """Each left column's best-scored pair among those that are declared but false."""
    wrong = np.where(pair.declared & ~pair.truth, pair.scores, -np.inf)
    best = enumerate(wrong.argmax(axis=1).tolist())
    return [(wrong[row, column], row, column) for row, column in best if np.isfinite(wrong[row, column])]


def _missed_matches(pair: ScoredPair) -> list[_Error]:
    """The best-scored true match of each left column for which none is declared."""
    missed = []
    for row in np.flatnonzero(pair.truth.any(axis=1) & ~(pair.truth & pair.declared).any(axis=1)).tolist():
        column = int(np.where(pair.truth[row], pair.scores[row], -np.inf).argmax())
        missed.append((sum(pair.rank_range(row, column)) / 2, row, column))
    return missed


def _worst(
    pairs: Sequence[ScoredPair], errors_in: Callable[[ScoredPair], list[_Error]]
) -> list[tuple[ScoredPair, _Error]]:
    found = [(pair, error) for pair in pairs for error in errors_in(pair)]
    found.sort(key=lambda each: -each[1][0])
    seen: Counter[str] = Counter()
    turns = []
    for pair, _ in found:
        turns.append(seen[pair.tables.group])
        seen[pair.tables.group] += 1
    return [found[position] for position in np.argsort(turns, kind="stable")[:ERRORS_KEPT]]


def _described(corpus: ColumnCorpus, pair: ScoredPair, kind: str, row: int, column: int) -> Mistake:
    left, right = pair.tables.left, pair.tables.right

    def candidates(columns: Ints) -> list[tuple[Side, str]]:
        best_first = sorted(columns.tolist(), key=lambda each: -pair.scores[row, each])[:MATCHES_SHOWN]
        return [(_side(corpus, right, each), _finding(pair, row, each).capitalize()) for each in best_first]

    false = np.flatnonzero(pair.judged[row] & ~pair.truth[row])
    best_false = false[np.argsort(-pair.scores[row, false], kind="stable")[:1]]
    panels = [
        Panel("Left column", [(_side(corpus, left, row), "")]),
        Panel("Best wrong candidate", candidates(best_false)),
        Panel("True matches", candidates(np.flatnonzero(pair.truth[row]))),
    ]
    summary = f"{_name(corpus, left, row)} and {_name(corpus, right, column)}"
    return Mistake(kind, summary, _finding(pair, row, column), panels)


def _finding(pair: ScoredPair, row: int, column: int) -> str:
    first, last = pair.rank_range(row, column)
    rank = f"rank {first}" if first == last else f"ranks {first} to {last}"
    return f"score {pair.scores[row, column]:.3f}, {rank} of {pair.judged[row].sum()}"


def _name(corpus: ColumnCorpus, table: str, position: int) -> str:
    return corpus.tables[table].header[position][:SHOWN_CHARACTERS] or "(no name)"


def _side(corpus: ColumnCorpus, table: str, position: int) -> Side:
    """The column's name above its commonest values."""
    values = Counter(row[position] for row in corpus.tables[table].body if row[position])
    shown = [[value[:SHOWN_CHARACTERS]] for value, _ in values.most_common(VALUES_SHOWN)]
    note = f"Distinct values: {len(values):,}"
    if len(values) > len(shown):
        note += "; the commonest are shown"
    return Side(table, "", note, [[_name(corpus, table, position)], *shown])
