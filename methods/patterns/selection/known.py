"""What the choice of examples keeps of a pool: each question's words, database, tables and columns."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import fsum
from statistics import median
from typing import Self, TypeAlias

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.contracts import State
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.patterns.linking import Link, Linked, stems_of
from twinbench.methods.patterns.selection.bags import Bags, TfidfCosines
from twinbench.methods.patterns.selection.familiarity import Familiarity, trust
from twinbench.methods.patterns.selection.names import NameRegression, NeededNames
from twinbench.methods.patterns.selection.terms import linked_words, word_pairs_of, words_of
from twinbench.tasks.patterns.contract import Pool
from twinbench.tasks.patterns.ranking import positions_by_database
from twinbench.tasks.patterns.types import Asked

Reader: TypeAlias = Callable[[Sequence[Asked]], list[Linked]]

# The examples that name no database are taken for one database, of this name.
UNNAMED = ""
# A database with fewer examples has too few words to tell what isn't a question for it.
_FEWEST_TO_JUDGE = 30
_QUESTIONS_SAMPLED = 200
# A question that names no database is about one that has this share of the votes of its nearest questions,
# and this share of its words, weighted by their rarity.
_NEIGHBOURS_VOTING, _LEAST_VOTES, _LEAST_WORDS = 5, 0.7, 0.5


class ExampleSet:
    """The examples of one database, or of the whole pool. Each part is made when it is first needed."""

    def __init__(self, known: "KnownExamples", database: str | None, positions: Ints) -> None:
        self._known, self.database, self.positions = known, database, positions

    @property
    def is_whole_pool(self) -> bool:
        """Whether the pool has no other examples."""
        return len(self.positions) == len(self._known.databases)

    @property
    def needs_a_set(self) -> bool:
        """Whether examples are chosen from these as a set. A whole pool without SQL is ranked by kind."""
        return not self.is_whole_pool or bool(self._known.names.terms)

    @cached_property
    def words(self) -> Bags:
        """The words of each example."""
        return self._own(self._known.words)

    @cached_property
    def names(self) -> Bags:
        """The tables and columns of each example."""
        return self._own(self._known.names)

    @cached_property
    def cosines(self) -> TfidfCosines:
        """Compares a question's words with each example's."""
        return TfidfCosines(self.words)

    @cached_property
    def familiarity(self) -> Familiarity:
        """Scores how far a question is worded as these examples are."""
        return Familiarity(self.words, self._own(self._known.pairs))

    @cached_property
    def needed_names(self) -> NeededNames:
        """Predicts a question's tables and columns."""
        return NeededNames(self.words, self.cosines.vectors, self.names, self._known.name_words)

    @cached_property
    def whole_regression(self) -> NameRegression:
        """The regression of names that is fitted on all of these examples."""
        return self.needed_names.regression(np.arange(len(self.positions)))

    def _own(self, bags: Bags) -> Bags:
        return bags if self.is_whole_pool else bags.of_rows(self.positions)


@dataclass(frozen=True)
class KnownExamples:
    """The pool, by database.

    Attributes:
        databases: The database at each position.
        words: The words of each question.
        pairs: Its word pairs, as read both with its schema and without.
        names: The tables and columns that its SQL uses.
        name_words: The stems in each of those names.
        typical: The median familiarity of the whole pool's questions, read without and with their schemas.
        typical_by_database: The same, within each database that is large enough.
    """

    databases: list[str] = field(default_factory=list)
    words: Bags = field(default_factory=Bags.empty)
    pairs: Bags = field(default_factory=Bags.empty)
    names: Bags = field(default_factory=Bags.empty)
    name_words: dict[str, list[str]] = field(default_factory=dict)
    typical: list[float] = field(default_factory=list)
    typical_by_database: dict[str, list[float]] = field(default_factory=dict)

    def extended(self, pool: Pool, read: Reader) -> Self:
        """A copy that also has the pool's new questions, which come after the present ones."""
        start, questions = len(self.databases), pool.questions
        new_databases = [database or UNNAMED for database in pool.databases[start:]]
        plain, linked = _read_both_ways(questions[start:], read)
        pairs = [word_pairs_of(one) | word_pairs_of(other) for one, other in zip(plain, linked, strict=True)]
        grown = replace(
            self,
            databases=self.databases + new_databases,
            words=self.words.extended(list(map(words_of, linked))),
            pairs=self.pairs.extended(pairs),
            names=self.names.extended(pool.names[start:]),
            name_words=self.name_words | _name_words(pool, start),
        )
        changed = [grown.by_database[database] for database in sorted(set(new_databases))]
        by_database = {
            str(own.database): _typical(own, questions, read)
            for own in changed
            if len(own.positions) >= _FEWEST_TO_JUDGE
        }
        typical = _typical(grown.whole, questions, read)
        return replace(grown, typical=typical, typical_by_database=self.typical_by_database | by_database)

    def shrunk(self, kept: Ints) -> Self:
        """A copy that has only the examples at these positions."""
        words, pairs, names = (bags.of_rows(kept) for bags in (self.words, self.pairs, self.names))
        databases = [self.databases[position] for position in kept.tolist()]
        name_words = {name: self.name_words[name] for name in names.terms}
        return replace(
            self, databases=databases, words=words, pairs=pairs, names=names, name_words=name_words
        )

    @cached_property
    def by_database(self) -> dict[str, ExampleSet]:
        """The examples of each database."""
        positions = positions_by_database(self.databases)
        return {name: ExampleSet(self, name, some) for name, some in positions.items()}

    @cached_property
    def only(self) -> ExampleSet | None:
        """The examples of the pool's database, if it has just one."""
        return next(iter(self.by_database.values())) if len(self.by_database) == 1 else None

    @cached_property
    def whole(self) -> ExampleSet:
        """All the examples."""
        return self.only or ExampleSet(self, None, np.arange(len(self.databases)))

    def own_examples(self, question: Asked, linked: Linked, added: Collection[str] = ()) -> ExampleSet | None:
        """The examples of the question's database, or None if the pool seems to have none.

        `added` has the databases that a user added to the pool, which questions are likelier to be about.
        """
        if question.database in self.by_database:
            return self.by_database[question.database]
        if question.database is None:
            return self.only or self._guessed_examples(linked, added)
        # No example names this database, but those that name none may be of it.
        if self.only or (UNNAMED in added and self._votes(linked)[UNNAMED] > 0):
            return self.by_database.get(UNNAMED)
        return None

    def _guessed_examples(self, question: Linked, added: Collection[str]) -> ExampleSet | None:
        """The examples of the database that the question's words point to, if they point to one."""
        votes = self._votes(question)
        for database, share in votes.most_common():
            if database in added and share > 0:
                return self.by_database[database]
        [(database, share)] = votes.most_common(1)
        own = self.by_database[database]
        is_about_it = share > _LEAST_VOTES and self._share_of_words(question, own) >= _LEAST_WORDS
        return own if is_about_it else None

    def _votes(self, question: Linked) -> Counter[str]:
        """Each database's share of the cosines of the nearest questions."""
        cosines, votes = self.whole.cosines.of(words_of(question)), Counter[str]()
        nearest = top_k(cosines, _NEIGHBOURS_VOTING)
        for position in nearest.tolist():
            votes[self.databases[position]] += cosines[position] / (cosines[nearest].sum() or 1)
        return votes

    def _share_of_words(self, question: Linked, own: ExampleSet) -> float:
        """The share of the question's plain words, weighted by rarity, that these examples have."""
        rarities = {word: self.whole.cosines.idf(word) ** 2 for word in linked_words(question, Link.NONE)}
        shared = fsum(rarity for word, rarity in rarities.items() if word in own.words.columns)
        return shared / (fsum(rarities.values()) or 1)

    def trust(self, question: Asked, linked: Linked, own: ExampleSet | None) -> float:
        """A factor from 0 to 1, which is low for a question that is unlike the known ones.

        It is compared with those of its own database if they are enough, and else with the whole pool.
        """
        examples, typical = self.whole, self.typical
        if own is not None and own.database is not None and len(own.positions) >= _FEWEST_TO_JUDGE:
            examples, typical = own, self.typical_by_database[own.database]
        return trust(examples.familiarity.score(linked), typical[question.schema is not None])

    def state(self) -> State:
        """What `from_state` reads."""
        bags = {name: getattr(self, name).state() for name in ("words", "pairs", "names")}
        plain = ("databases", "name_words", "typical", "typical_by_database")
        return bags | {name: getattr(self, name) for name in plain}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The examples whose `state()` this is."""
        bags: State = {name: Bags(**state[name]) for name in ("words", "pairs", "names")}
        return cls(**state | bags)


def _read_both_ways(questions: Sequence[Asked], read: Reader) -> tuple[list[Linked], list[Linked]]:
    """The questions as they are read without their schemas, and as they are read with them."""
    plain = read([Asked(question.text) for question in questions])
    return plain, read(questions) if any(question.schema for question in questions) else plain


def _typical(examples: ExampleSet, questions: Sequence[Asked], read: Reader) -> list[float]:
    """The median familiarity of a sample of the examples, read without and with their schemas."""
    step = max(1, len(examples.positions) // _QUESTIONS_SAMPLED)
    sample = [questions[position] for position in examples.positions[::step].tolist()]
    return [
        median(examples.familiarity.score(linked, is_known=True) for linked in reading)
        for reading in _read_both_ways(sample, read)
    ]


def _name_words(pool: Pool, start: int) -> dict[str, list[str]]:
    """The stems in each name that the questions from `start` on use.

    A name is in lower case, so it is looked up in the schemas, whose capitals show where its words end.
    """
    spellings: dict[str, str] = {}
    for schema in {id(schema): schema for schema in pool.schemas[start:] if schema}.values():
        for table, columns in schema.tables:
            spellings |= {name.casefold(): name for name in (table, *columns)}
    bare_names = {name: name.partition(" ")[2] for names in pool.names[start:] for name in names}
    return {name: list(stems_of(spellings.get(bare, bare))) for name, bare in bare_names.items()}
