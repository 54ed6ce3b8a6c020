"""Scoring the kinds of query, and answering with a set of known questions of the best kinds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.contracts import State
from twinbench.core.sequences import batches
from twinbench.methods.patterns.linking import Linked, is_wordless, link
from twinbench.methods.patterns.nearest import SCORES_AT_ONCE, GroupedIndex
from twinbench.methods.patterns.selection.kinds import Kind, kinds_of, label
from twinbench.methods.patterns.selection.known import UNNAMED, ExampleSet, KnownExamples
from twinbench.methods.patterns.selection.same_wording import KnownWordings, overridden
from twinbench.methods.patterns.selection.selector import SetSelector, as_distances
from twinbench.methods.patterns.selection.worth import ranked_examples
from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.reading import Questions
from twinbench.methods.patterns.sps_plus.scorer import KindScorer
from twinbench.methods.patterns.sps_plus.specialist import (
    Specialist,
    first_scorers_share,
    positions_to_train_on,
)
from twinbench.methods.patterns.sps_plus.version_1 import from_format_1
from twinbench.methods.patterns.words import ReadsWords
from twinbench.tasks.patterns.contract import Matches, PatternMethod, Pool
from twinbench.tasks.patterns.types import NO_ANSWER, Asked, wording

_ADDED_QUESTIONS_TRIED = 200


class SpsPlus(ReadsWords, PatternMethod):
    """Predicts the parts of a question's SQL, and picks examples that show its shape, tables and columns.

    A Bi-LSTM and a linear model of n-grams read the question, with the words marked that name a table, a
    column or a value. They score each known pattern by its parts, so a rare one learns from common ones.
    The distance is 1 minus an example's expected worth, which is nothing if the question has no answer, or
    is unlike all the known ones.
    """

    version = 3
    keeps_to_database = True
    config: SpsPlusConfig

    def fit(self, pool: Pool) -> None:
        """Train both models, on the questions without an answer too, and index the pool."""
        self.scorer, labels, linked = self._trained(pool.questions, kinds_of(pool), pool.unanswerable)
        self.index = GroupedIndex(_directions(self._encode(self.scorer, linked, exact=False)), labels)
        self.trained_count = len(pool)
        self.specialist: Specialist | None = None
        # None in a model of format 1 or 2, which answers as it did until examples are added.
        self.known: KnownExamples | None = KnownExamples().extended(pool, self._read)
        self._get_ready(list(map(wording, pool.texts)))

    def extend(self, pool: Pool, start: int) -> None:
        """Index the new questions. A new kind is scored by its parts, without training.

        A database with many added examples gets a specialist.
        """
        kinds = list(self.scorer.kinds)
        labels = label(kinds, kinds_of(pool)[start:])
        if pool.unanswerable:
            label(kinds, [Kind(NO_ANSWER)])
        self.scorer = replace(self.scorer, kinds=kinds)
        encoded = self._encode(self.scorer, self._read(pool.questions[start:]))
        self.index = self.index.extended(_directions(encoded), labels)
        self.known = (self.known or KnownExamples()).extended(pool, self._read)
        positions = positions_to_train_on(self.known.databases, self.trained_count, self.specialist)
        if len(positions):
            self.specialist = self._specialist(pool, positions)
        self._get_ready(list(map(wording, pool.texts)))

    def shrink(self, pool: Pool, kept: Ints) -> None:
        """Drop the removed questions from the index. What the models learnt from them stays."""
        self.index = self.index.shrunk(kept)
        self.trained_count = int((kept < self.trained_count).sum())
        self.known = self.known and self.known.shrunk(kept)
        if self.specialist:
            positions = np.flatnonzero(np.isin(kept, self.specialist.positions))
            self.specialist = replace(self.specialist, positions=positions)
        self._get_ready(list(map(wording, pool.texts)))

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """Choose a set from the question's database, or else the nearest questions of the best kinds."""
        found = Matches.none(len(questions), k)
        rows = [row for row, each in enumerate(questions) if not is_wordless(each)]
        for some in batches(rows, max(1, SCORES_AT_ONCE // len(self.scorer.kinds))):
            linked = self._read([questions[row] for row in some])
            encoded = self._encode(self.scorer, linked)
            chances = self.scorer.chances(linked, encoded)
            for at, row in enumerate(some):
                positions, distances = self._answer(questions[row], linked[at], encoded[at], chances[at], k)
                found.nearest[row, : len(positions)] = positions
                found.distance[row, : len(positions)] = distances
        return found

    def embed(self, texts: Sequence[str]) -> Floats:
        """The network's vectors, at unit length."""
        return _directions(self._encode(self.scorer, self._read([Asked(text) for text in texts])))

    def state(self) -> State:
        """All that matching needs, word vectors included."""
        return self.words_state() | {
            "scorer": self.scorer.state(),
            "index": self.index.state(),
            "recall": {"wordings": list(self.wordings.wordings), "learnt": self.trained_count},
            "known": self.known and self.known.state(),
            "specialist": self.specialist and self.specialist.state(),
        }

    def restore(self, state: State) -> None:
        """Take on a state of any format, which needs no download and no torch."""
        if "scorer" not in state:
            state = from_format_1(state, self.config.constituents)
        self.restore_words(state)
        self.scorer = KindScorer.from_state(state["scorer"])
        self.index = GroupedIndex(**state["index"])
        self.trained_count = state["recall"]["learnt"]
        self.known = KnownExamples.from_state(state["known"]) if state.get("known") else None
        self.specialist = Specialist.from_state(state["specialist"]) if state.get("specialist") else None
        self._get_ready(state["recall"]["wordings"])

    def _get_ready(self, wordings: Sequence[str]) -> None:
        untrained = set(range(self.trained_count, len(wordings)))
        if self.specialist:
            untrained -= set(self.specialist.positions.tolist())
        self.wordings = KnownWordings(wordings, sorted(untrained))
        self.selector = SetSelector(self.scorer.kinds, self.index.groups, self.config)

    def _trained(
        self, answerable: list[Asked], their_kinds: list[Kind], unanswerable: list[Asked]
    ) -> tuple[KindScorer, Ints, list[Linked]]:
        """A scorer, with the label and the reading of each question that has an answer."""
        asked, kinds = answerable + unanswerable, list[Kind]()
        labels = label(kinds, their_kinds + [Kind(NO_ANSWER)] * len(unanswerable))
        with_schema = np.flatnonzero([each.schema is not None for each in asked])
        without_schema = np.arange(len(asked))
        without_schema[with_schema] = len(asked) + np.arange(len(with_schema))
        rows = self._read(asked + [Asked(asked[row].text) for row in with_schema])
        row_labels = np.r_[labels, labels[with_schema]]
        scorer = KindScorer.fit(
            self.config, self.context, self.vectors, rows, kinds, row_labels, without_schema
        )
        return scorer, labels[: len(answerable)], rows[: len(answerable)]

    def _specialist(self, pool: Pool, positions: Ints) -> Specialist:
        """Train a second scorer on the examples at these positions, and weigh the first against it."""
        questions, kinds = pool.questions, self.scorer.kinds
        databases = {pool.databases[position] or UNNAMED for position in positions.tolist()}
        scorer, _, _ = self._trained(
            [questions[position] for position in positions.tolist()],
            [kinds[number] for number in self.index.groups[positions].tolist()],
            [each for each in pool.unanswerable if (each.database or UNNAMED) in databases],
        )
        # The first scorer never saw the added questions, so they test it fairly.
        added = positions[positions >= self.trained_count]
        added = added[:: max(1, len(added) // _ADDED_QUESTIONS_TRIED)]
        all_chances = self._chances(self.scorer, self._read([questions[each] for each in added.tolist()]))
        worths = SetSelector(kinds, self.index.groups, self.config).worths
        own_worths = [
            np.sum(worths.of_kinds(chances, self.index.groups[[position]]))
            for position, chances in zip(added.tolist(), all_chances, strict=True)
        ]
        share = first_scorers_share(float(np.mean(own_worths)))
        return Specialist(scorer, label(list(kinds), scorer.kinds), sorted(databases), positions, share)

    def _read(self, questions: Sequence[Asked]) -> list[Linked]:
        most = self.config.max_tokens
        if not self.config.shapes:
            return [Linked.plain(self.words_of(each.text)[:most]) for each in questions]
        shown = questions if self.config.schema_links else [Asked(each.text) for each in questions]
        return [link(each, most, self.any_script) for each in shown]

    def _encode(self, scorer: KindScorer, linked: Sequence[Linked], exact: bool = True) -> Floats:
        return scorer.network.encode(Questions(linked, self.config.shapes), self.vectors, exact)

    def _chances(self, scorer: KindScorer, linked: Sequence[Linked]) -> Floats:
        return scorer.chances(linked, self._encode(scorer, linked))

    def _answer(
        self, question: Asked, linked: Linked, encoded: Floats, chances: Floats, k: int
    ) -> tuple[Ints, Floats]:
        """Up to k positions, with their distances."""
        own: ExampleSet | None = None
        trust = 1.0
        if self.known:
            own = self.known.own_examples(
                question, linked, self.specialist.databases if self.specialist else ()
            )
            trust = self.known.trust(question, linked, own)
        if own and self.specialist and own.database in self.specialist.databases:
            chances = self.specialist.mixed(chances, self._chances(self.specialist.scorer, [linked])[0])
        alike, share = self.wordings.like(question.text)
        if alike:
            chances, trust = overridden(chances, trust, self.index.groups[alike], share)
        if own and own.needs_a_set:
            positions, worths = self.selector.choose(own, linked, chances, k)
        else:
            positions, worths = self._nearest_of_best_kinds(encoded, chances, alike, k)
        return positions, as_distances(worths, trust)

    def _nearest_of_best_kinds(
        self, encoded: Floats, chances: Floats, alike: list[int], k: int
    ) -> tuple[Ints, Floats]:
        """Within a kind, the `alike` questions come first, and then those with the nearest vectors."""
        ranking = self.selector.worths.best_of_pool(chances, k)
        kinds = [entry.kind for entry in ranking if entry.nth == 0]
        queries = _directions(encoded[None]).repeat(len(kinds), axis=0)
        members = {}
        for kind, nearest in zip(kinds, self.index.search(queries, np.array(kinds), k).nearest, strict=True):
            first = [position for position in alike if self.index.groups[position] == kind]
            members[kind] = list(dict.fromkeys(first + nearest.tolist()))
        return ranked_examples(ranking, members)


def _directions(encoded: Floats) -> Floats:
    return unit_rows(encoded).astype(np.float32)
