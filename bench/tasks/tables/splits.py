"""The folds of a table corpus. They depend on its content alone, never on a seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twinbench.core.arrays import Bools, Ints
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.task import Fold
from twinbench.core.wording import counted
from twinbench.tasks.tables.types import TableCorpus

SPLITS = ("disjoint", "authors", "random")
FOLDS = 5
FEWEST_FOLDS = 3  # one group each to train, to validate and to test
INNER_FOLDS = 4
VALIDATION_SHARE = 0.15


class Splitter:
    """Cuts a corpus by one split's rule. A fold that lacks either label raises a UserError."""

    def __init__(self, corpus: TableCorpus, split: str) -> None:
        self.corpus = corpus
        self.split = split
        self.labels: Bools = np.array([pair.label for pair in corpus.pairs], dtype=bool)
        digests = corpus.original_digests or corpus.digests  # a perturbation leaves the folds as they are
        sides = [(digests[pair.query], digests[pair.candidate]) for pair in corpus.pairs]
        # (pairs, 2): tables numbered by content, so that a copy under another id counts as the same.
        self.contents: Ints = np.unique(sides, return_inverse=True)[1].reshape(-1, 2)
        # Pairs of the same unit are always on one side of a cut.
        self.units = [
            f"{pair.query}\n{pair.candidate}" if split == "random" else pair.group for pair in corpus.pairs
        ]

    def folds(self) -> list[Fold]:
        """The split's folds, with training and test pairs, and without validation slices."""
        assigned = self._shipped_folds() if self.split == "authors" else self._balanced_folds()
        folds = []
        for index, number in enumerate(np.unique(assigned)):
            rest, test = np.flatnonzero(assigned != number), np.flatnonzero(assigned == number)
            train = self._apart_from(rest, test)
            self._require_both_classes(test, f"The test pairs of fold {index}")
            self._require_both_classes(train, f"The training pairs of fold {index}", len(rest) - len(train))
            folds.append(Fold(index, train, test[:0], test, dropped=len(rest) - len(train)))
        return folds

    def with_validation(self, fold: Fold) -> Fold:
        """Cut a slice from the training pairs, by the rule that cut the test pairs."""
        target = VALIDATION_SHARE * len(fold.train)
        held = np.zeros(len(self.labels), dtype=bool)
        classes, everything = np.zeros(2, dtype=int), self._classes(fold.train)
        for members in self._members(fold.train, salt=f"validation {fold.index}"):
            grown = classes + self._classes(members)
            closer = abs(grown.sum() - target) < abs(classes.sum() - target)
            if closer and (grown < everything).all():
                held[members], classes = True, grown
        # A slice with one class can't set a threshold: add the smallest units that supply the other.
        for members in sorted(self._members(fold.train[~held[fold.train]], salt="fill"), key=len):
            grown = classes + self._classes(members)
            if np.count_nonzero(grown) > np.count_nonzero(classes) and (grown < everything).all():
                held[members], classes = True, grown
        validation, rest = np.flatnonzero(held), fold.train[~held[fold.train]]
        train = self._apart_from(rest, validation)
        dropped = fold.dropped + len(rest) - len(train)
        self._require_both_classes(validation, f"The validation pairs of fold {fold.index}", fold.dropped)
        self._require_both_classes(train, f"The training pairs of fold {fold.index}", dropped)
        return Fold(fold.index, train, validation, fold.test, dropped)

    def with_inner_folds(self, fold: Fold) -> Fold:
        """Cut the training pairs into folds by the same rule, so that each pair gets an out-of-fold score."""
        units = self._members(fold.train, salt=f"inner {fold.index}")
        assigned = self._balanced(units, min(INNER_FOLDS, len(units)))[fold.train]
        inner = []
        for number in np.unique(assigned):
            held = fold.train[assigned == number]
            train = self._apart_from(fold.train[assigned != number], held)
            if self._classes(train).all():
                inner.append(Fold(fold.index, train, held, held[:0]))
        scored = np.concatenate([fold.train[:0], *(each.validation for each in inner)])
        self._require_both_classes(
            scored, f"The pairs that can set fold {fold.index}'s threshold", fold.dropped
        )
        return replace(fold, inner=tuple(inner))

    def shrunk(self, fold: Fold, train: int, validation: int) -> Fold:
        """The fold with a fixed sample of its training and validation pairs."""
        kept = [
            np.array(sorted(sorted(items.tolist(), key=digest)[:size]), dtype=np.int64)
            for items, size in ((fold.train, train), (fold.validation, validation))
        ]
        for items in filter(len, kept):
            self._require_both_classes(items, f"The pairs sampled from fold {fold.index}")
        return Fold(fold.index, kept[0], kept[1], fold.test, fold.dropped)

    def _shipped_folds(self) -> Ints:
        shipped = [pair.fold for pair in self.corpus.pairs]
        if None in shipped or len(set(shipped)) < 2:
            raise UserError("This corpus ships no folds, so it has no 'authors' split. Use --split disjoint.")
        return np.array(shipped, dtype=np.int64)

    def _balanced_folds(self) -> Ints:
        units = self._members(np.arange(len(self.labels)), salt="folds")
        if len(units) < FEWEST_FOLDS:
            raise UserError(
                f"The corpus has {counted(len(units), 'group')}, and folds need at least {FEWEST_FOLDS}. "
                "Give more groups, or use --split random."
            )
        return self._balanced(units, min(FOLDS, len(units)))

    def _balanced(self, units: list[list[int]], folds: int) -> Ints:
        """The fold of each pair. The largest units go first, each to the fold with least of its classes."""
        totals = np.maximum(self._classes([item for members in units for item in members]), 1)
        loads = np.zeros((folds, 2))
        assigned = np.zeros(len(self.labels), dtype=np.int64)
        for members in sorted(units, key=len, reverse=True):
            shares = self._classes(members) / totals
            lightest = np.lexsort((loads.sum(axis=1), (loads * shares).sum(axis=1)))[0]
            loads[lightest] += shares
            assigned[members] = lightest
        return assigned

    def _members(self, items: Ints, salt: str) -> list[list[int]]:
        members = defaultdict(list)
        for item in items.tolist():
            members[self.units[item]].append(item)
        return [members[unit] for unit in sorted(members, key=lambda unit: digest(salt, unit))]

    def _apart_from(self, items: Ints, held_out: Ints) -> Ints:
        if self.split != "disjoint":
            return items
        kept: Ints = items[~np.isin(self.contents[items], self.contents[held_out]).any(axis=1)]
        return kept

    def _classes(self, items: Ints | Sequence[int]) -> Ints:
        return np.bincount(self.labels[items], minlength=2)

    def _require_both_classes(self, items: Ints, what: str, dropped: int = 0) -> None:
        dissimilar, similar = self._classes(items)
        if not (similar and dissimilar):
            leak = f", after dropping {dropped:,} for sharing a table with held-out pairs" if dropped else ""
            raise UserError(
                f"{what} are {similar} similar and {dissimilar} dissimilar{leak}, and both kinds are needed. "
                "Give more groups with both labels and with tables of their own, or use another --split."
            )
