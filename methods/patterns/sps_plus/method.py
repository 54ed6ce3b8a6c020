"""Scoring the kinds of query, and answering with the nearest known questions of the best kinds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.contracts import State
from twinbench.methods.patterns.linking import Linked, link
from twinbench.methods.patterns.nearest import SCORES_AT_ONCE, GroupedIndex
from twinbench.methods.patterns.sps_plus.choice import Chooser
from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.kinds import Kind, label
from twinbench.methods.patterns.sps_plus.reading import Questions
from twinbench.methods.patterns.sps_plus.recall import Recall
from twinbench.methods.patterns.sps_plus.scorer import Scorer
from twinbench.methods.patterns.sps_plus.version_1 import from_format_1
from twinbench.methods.patterns.words import ReadsWords
from twinbench.tasks.patterns.contract import Matches, PatternMethod, Pool
from twinbench.tasks.patterns.types import NO_ANSWER, Asked, wording


class SpsPlus(ReadsWords, PatternMethod):
    """Predicts the parts of a question's SQL, and picks the examples that are expected to be most like it.

    A Bi-LSTM and a linear model of n-grams read the question, with the words marked that name a table, a
    column or a value. They score each known pattern by its parts, so a rare one learns from common ones.
    The distance is 1 minus an example's expected worth, which is nothing if the question has no answer.
    """

    version = 2
    config: SpsPlusConfig

    def fit(self, pool: Pool) -> None:
        """Train both models, on the questions without an answer too, and index the pool."""
        asked, kinds = pool.questions + pool.unanswerable, list[Kind]()
        labels = label(kinds, _kinds(pool) + [Kind(NO_ANSWER)] * len(pool.unanswerable))
        with_schema = np.flatnonzero([each.schema is not None for each in asked])
        without_schema = np.arange(len(asked))
        without_schema[with_schema] = len(asked) + np.arange(len(with_schema))
        rows = self._read(asked + [Asked(asked[row].text) for row in with_schema])
        row_labels = np.r_[labels, labels[with_schema]]
        self.scorer = Scorer.fit(
            self.config, self.context, self.vectors, rows, kinds, row_labels, without_schema
        )
        index = GroupedIndex(_directions(self._encode(rows[: len(pool)], exact=False)), labels[: len(pool)])
        self._search(index, Recall(list(map(wording, pool.texts)), len(pool)))

    def extend(self, pool: Pool, start: int) -> None:
        """Nothing is trained. A new pattern is scored by those of its parts that were learnt."""
        kinds = list(self.scorer.kinds)
        labels = label(kinds, _kinds(pool)[start:])
        self.scorer = replace(self.scorer, kinds=kinds)
        index = self.index.extended(_directions(self._encode(self._read(pool.questions[start:]))), labels)
        self._search(index, Recall(list(map(wording, pool.texts)), self.recall.learnt))

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """The best kinds, and within each the questions whose vectors are nearest."""
        found = Matches.none(len(questions), k)
        rows = [row for row, each in enumerate(questions) if any(map(str.isalnum, each.text))]
        step = max(1, SCORES_AT_ONCE // len(self.scorer.kinds))
        for start in range(0, len(rows), step):
            self._fill(found, rows[start : start + step], questions)
        return found

    def embed(self, texts: Sequence[str]) -> Floats:
        """The network's vectors, at unit length."""
        return _directions(self._encode(self._read([Asked(text) for text in texts])))

    def state(self) -> State:
        """All that matching needs, word vectors included."""
        parts = {"scorer": self.scorer.state(), "index": self.index.state(), "recall": self.recall.state()}
        return self.words_state() | parts

    def restore(self, state: State) -> None:
        """Needs no download and no torch."""
        if "scorer" not in state:
            state = from_format_1(state, self.config.constituents)
        self.restore_words(state)
        self.scorer = Scorer.from_state(state["scorer"])
        self._search(GroupedIndex(**state["index"]), Recall(**state["recall"]))

    def _search(self, index: GroupedIndex, recall: Recall) -> None:
        self.index, self.recall = index, recall
        sizes = np.bincount(index.groups, minlength=len(self.scorer.kinds)).tolist()
        self.chooser = Chooser(self.scorer.kinds, sizes, self.config.similarity_weight)

    def _read(self, questions: Sequence[Asked]) -> list[Linked]:
        most = self.config.max_tokens
        if not self.config.shapes:
            return [Linked.plain(self.words_of(each.text)[:most]) for each in questions]
        shown = questions if self.config.schema_links else [Asked(each.text) for each in questions]
        return [link(each, most, self.any_script) for each in shown]

    def _encode(self, linked: Sequence[Linked], exact: bool = True) -> Floats:
        return self.scorer.network.encode(Questions(linked, self.config.shapes), self.vectors, exact)

    def _fill(self, found: Matches, rows: Sequence[int], questions: Sequence[Asked]) -> None:
        k = found.nearest.shape[1]
        linked = self._read([questions[row] for row in rows])
        encoded = self._encode(linked)
        choices = []
        for row, chances in zip(rows, self.scorer.chances(linked, encoded), strict=True):
            recalled, weight = self.recall.recalled(questions[row].text)
            if recalled:
                chances *= 1 - weight
                np.add.at(chances, self.index.groups[recalled], weight / len(recalled))
            slots = self.chooser.choose(chances, k)
            choices.append((row, slots, recalled, [kind for _, kind, nth in slots if nth == 0]))
        asking = np.repeat(np.arange(len(rows)), [len(kinds) for *_, kinds in choices])
        wanted: Ints = np.concatenate([kinds for *_, kinds in choices])
        searches = iter(self.index.search(_directions(encoded)[asking], wanted, k).nearest.tolist())
        for row, slots, recalled, kinds in choices:
            members = {
                kind: list(dict.fromkeys([at for at in recalled if self.index.groups[at] == kind] + nearest))
                for kind, nearest in zip(kinds, islice(searches, len(kinds)), strict=True)
            }
            found.nearest[row, : len(slots)] = [members[kind][nth] for _, kind, nth in slots]
            found.distance[row, : len(slots)] = [doubt for doubt, _, _ in slots]


def _kinds(pool: Pool) -> list[Kind]:
    return [
        Kind(pattern, skeleton or "") for pattern, skeleton in zip(pool.patterns, pool.skeletons, strict=True)
    ]


def _directions(encoded: Floats) -> Floats:
    return unit_rows(encoded).astype(np.float32)
