"""What counts as right for a question. Where a corpus gives it two queries, either does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.task import Fold
from twinbench.tasks.patterns.contract import NO_MATCH
from twinbench.tasks.patterns.similarity import skeleton_similarities, skeleton_vectors
from twinbench.tasks.patterns.types import NO_ANSWER, Pattern, PatternCorpus, wording

_ANY_DATABASE = 0  # the number of the questions that name none


class Truth:
    """Judges known questions as answers to asked ones. Both are positions in the corpus."""

    def __init__(self, corpus: PatternCorpus) -> None:
        self._corpus = corpus
        questions = corpus.questions
        numbers: dict[Pattern, int] = {NO_ANSWER: 0}
        self.patterns: Ints = np.array([numbers.setdefault(each.pattern, len(numbers)) for each in questions])
        self.answerable: Bools = self.patterns > 0
        databases: dict[str | None, int] = {None: _ANY_DATABASE}
        self._databases = np.array([databases.setdefault(q.database, len(databases)) for q in questions])
        # Asked of another table or database, the same words may mean another query.
        alike = defaultdict(list)
        for item, question in enumerate(questions):
            if question.pattern != NO_ANSWER:
                alike[wording(question.text), question.database or question.group].append(item)
        self._same = {item: items for items in alike.values() if len(items) > 1 for item in items}
        self.with_several_patterns = sum(len(set(self.patterns[each])) > 1 for each in self._same.values())
        skeletons = {"": 0}
        self._skeletons = np.array(
            [skeletons.setdefault(q.skeleton or "", len(skeletons)) for q in questions]
        )
        self._vectors = skeleton_vectors(list(skeletons))
        self.skeleton_count = len(skeletons) - 1

    def right(self, items: Ints, found: Ints) -> Bools:
        """Whether each example in `found`, an array of (items, k), has a right pattern for its item."""
        right: Bools = self.patterns[found] == self.patterns[items, None]
        for row, item in enumerate(items.tolist()):
            if item in self._same:
                right[row] = np.isin(self.patterns[found[row]], self.patterns[self._same[item]])
        right &= (found != NO_MATCH) & self.answerable[items, None]
        return right

    def reachable(self, items: Ints, known: Ints, searched: Sequence[Ints] | None = None) -> Bools:
        """Whether each item can be given a right answer from `known`, or from the positions it `searched`."""
        patterns = self.patterns[known]
        reachable = np.zeros(len(items), dtype=bool)
        for rows, allowed in self._by_choice(items, known):
            everywhere = set(patterns[allowed].tolist())
            for row, item in zip(rows.tolist(), items[rows].tolist(), strict=True):
                among = everywhere if searched is None else patterns[searched[row]][allowed[searched[row]]]
                reachable[row] = any(self.patterns[each] in among for each in self._same.get(item, (item,)))
        reachable &= self.answerable[items]
        return reachable

    def similarity(self, items: Ints, found: Ints) -> Floats:
        """The similarity of each example's skeleton to its item's nearest true one. It is 0 for NO_MATCH."""
        similarities = np.zeros(found.shape)
        for row, item in enumerate(items.tolist()):
            distinct, which = np.unique(self._skeletons[found[row]], return_inverse=True)
            true = self._vectors[self._skeletons[self._same.get(item, [item])]]
            similarities[row] = skeleton_similarities(true, self._vectors[distinct]).max(axis=0)[which]
        similarities[found == NO_MATCH] = 0
        return similarities

    def judges_names(self, folds: Sequence[Fold]) -> bool:
        """Whether a board shows `schema_recall`. On unseen databases it would be 0 for every method."""
        if not self.skeleton_count:
            return False
        databases = [question.database for question in self._corpus.questions]
        return self._corpus.main_metric == "example_score" or any(
            {databases[item] for item in fold.train} & {databases[item] for item in fold.test}
            for fold in folds
        )

    def schema_recall(self, items: Ints, found: Ints) -> Floats:
        """For each item, the share of its tables and columns that its row of `found` uses.

        A name in another database is another thing, and doesn't count.
        """
        questions = self._corpus.questions
        recalls = np.zeros(len(items))
        for row, item in enumerate(items.tolist()):
            examples = [questions[each] for each in found[row].tolist() if each != NO_MATCH]
            database = questions[item].database
            shown = {name for example in examples if example.database == database for name in example.names}
            if examples and self.answerable[item]:
                recalls[row] = self._share_shown(item, shown)
        return recalls

    def best_schema_recall(self, items: Ints, known: Ints) -> Floats:
        """The schema recall that all of `known` together would give each item."""
        questions = self._corpus.questions
        shown: dict[str | None, set[str]] = defaultdict(set)
        for each in known.tolist():
            shown[questions[each].database].update(questions[each].names)
        return np.array([self._share_shown(item, shown[questions[item].database]) for item in items.tolist()])

    def _share_shown(self, item: int, shown: set[str]) -> float:
        needs = [self._corpus.questions[each].names for each in self._same.get(item, [item])]
        return max(len(shown.intersection(names)) / len(names) if names else 1.0 for names in needs)

    def best_similarities(self, items: Ints, known: Ints, k: int) -> Floats:
        """For each item, the k highest similarities that it can be given from `known`, the highest first.

        A row ends in NaN where there are fewer than k examples to choose from.
        """
        best = np.full((len(items), k), np.nan)
        for rows, allowed in self._by_choice(items, known):
            distinct, counts = np.unique(self._skeletons[known[allowed]], return_counts=True)
            every = skeleton_similarities(
                self._vectors[self._skeletons[items[rows]]], self._vectors[distinct]
            )
            for row, item in enumerate(items[rows].tolist()):
                if item in self._same:
                    true = self._vectors[self._skeletons[self._same[item]]]
                    every[row] = skeleton_similarities(true, self._vectors[distinct]).max(axis=0)
            highest = np.sort(every.repeat(np.minimum(counts, k), axis=1))[:, : -k - 1 : -1]
            best[rows, : highest.shape[1]] = highest
        return best

    def _by_choice(self, items: Ints, known: Ints) -> Iterator[tuple[Ints, Bools]]:
        """Groups of positions in `items`, each with which of `known` a `Ranker` may return for them.

        Those are the examples of the item's database if there are any, and otherwise all.
        """
        databases = self._databases[known]
        has_examples = np.isin(self._databases[items], databases[self.answerable[known]])
        kept_to = np.where(has_examples, self._databases[items], _ANY_DATABASE)
        for database in np.unique(kept_to):
            allowed = np.ones(len(known), dtype=bool) if database == _ANY_DATABASE else databases == database
            yield np.flatnonzero(kept_to == database), allowed
