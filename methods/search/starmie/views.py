"""The second views of contrastive training: a sequence, changed in a way that should keep its meaning."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from twinbench.methods.search.starmie.sequences import TokenisedColumns

_CONTINUATION = "##"  # how WordPiece marks a piece that doesn't start a word


@dataclass(frozen=True)
class Views:
    """A sequence and its second view, whose columns are the twins of those at `kept` in the first."""

    first: TokenisedColumns
    second: TokenisedColumns
    kept: list[int]


def drop_column(columns: TokenisedColumns, chance: random.Random) -> Views:
    """The second view lacks one column. There must be at least two."""
    kept = list(range(len(columns)))
    kept.remove(chance.choice(kept))
    return Views(columns, [columns[position] for position in kept], kept)


def drop_words(columns: TokenisedColumns, pieces: Sequence[str], chance: random.Random) -> Views:
    """The second view has half of each column's words, and at least one. `pieces` is the vocabulary."""
    halved = []
    for mark, *ids in columns:
        words = _whole_words(ids, pieces)
        count = (len(words) + chance.randrange(2)) // 2 if len(words) > 1 else len(words)
        chosen = sorted(chance.sample(range(len(words)), count))
        halved.append([mark, *chain.from_iterable(words[position] for position in chosen)])
    return Views(columns, halved, list(range(len(columns))))


def _whole_words(ids: Sequence[int], pieces: Sequence[str]) -> list[list[int]]:
    words: list[list[int]] = []
    for id_ in ids:
        if words and pieces[id_].startswith(_CONTINUATION):
            words[-1].append(id_)
        else:
            words.append([id_])
    return words
