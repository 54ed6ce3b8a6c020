"""Cutting questions into parts and folds that share no group, no text and no SQL."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.task import Fold
from twinbench.tasks.patterns.types import NO_ANSWER, PARTS, Part, PatternCorpus, Question, wording

FOLDS = 5
# The split in which no test question's text or SQL is in training.
DISJOINT = "disjoint"
# Cross-validation within each database: on those of the test part, and on as many of the others.
OWN_DATABASE, OWN_DATABASE_DEV = "own-database", "own-database-dev"
WITHIN_DATABASES = (OWN_DATABASE, OWN_DATABASE_DEV)


def folds(corpus: PatternCorpus, split: str) -> list[Fold]:
    """The corpus's own parts as one fold, or its groups in several if it is cross-validated."""
    if split in WITHIN_DATABASES:
        return folds_within_databases(corpus.questions, _own_database_items(corpus, split))
    if not corpus.cross_validated:
        return [own_fold(corpus, split)]
    layouts = cross_validation(units(corpus.questions))
    return [_fold(corpus.questions, index, parts, split) for index, parts in enumerate(layouts)]


def folds_within_databases(questions: Sequence[Question], items: Ints) -> list[Fold]:
    """Each fold tests a fifth of every database's `items`. Equal texts and equal queries stay on one side."""
    chosen = [questions[item] for item in items.tolist()]
    names = blocks(chosen)
    if len(set(names)) < FOLDS:
        cause = f"Too few different questions to cross-validate: {len(set(names))}, where {FOLDS} are needed"
        raise UserError(f"{cause}. Add more, or leave --split out.")
    databases = {name: question.database or "" for name, question in zip(names, chosen, strict=True)}
    found = []
    for index, parts in enumerate(cross_validation(names, databases)):
        fold = _fold(chosen, index, parts, OWN_DATABASE)
        found.append(Fold(index, items[fold.train], items[fold.validation], items[fold.test]))
    return found


def _own_database_items(corpus: PatternCorpus, split: str) -> Ints:
    """The questions that a split within databases cross-validates.

    For `own-database` they are the test part, or the whole corpus if twinbench cut its parts. For
    `own-database-dev` they are whole training databases, as many as make up the test part's size.
    """
    questions = corpus.questions
    if not any(question.skeleton for question in questions):
        raise UserError(f"The split '{split}' needs patterns that come from SQL. Leave --split out.")
    if corpus.split == DISJOINT and split == OWN_DATABASE_DEV:
        cause = f"'{OWN_DATABASE}' tests every question of this corpus, which leaves none for '{split}'"
        raise UserError(f"{cause}. Give a column named split.")
    in_test = np.array([question.part == "test" or corpus.split == DISJOINT for question in questions])
    if split == OWN_DATABASE:
        return np.flatnonzero(in_test)
    sizes = Counter(question.database for question in questions if question.part != "test")
    databases, missing = set(), int(in_test.sum())
    for database in sorted(sizes, key=digest):
        if missing > 0:
            databases.add(database)
            missing -= sizes[database]
    return np.flatnonzero(~in_test & [question.database in databases for question in questions])


def own_fold(corpus: PatternCorpus, split: str) -> Fold:
    """The one fold of the parts that the corpus's questions name."""
    return _fold(corpus.questions, 0, [question.part for question in corpus.questions], split)


def blocks(questions: Sequence[Question], groups: Sequence[str] | None = None) -> list[str]:
    """A name for each question, shared by all that a chain of equal texts, queries or `groups` connects."""
    texts = [wording(question.text) for question in questions]
    leaders = {text: text for text in texts}

    def leader(text: str) -> str:
        while leaders[text] != text:
            leaders[text] = leaders[leaders[text]]
            text = leaders[text]
        return text

    for keys in ([question.query_key for question in questions], groups or ()):
        firsts: dict[Hashable, str] = {}
        for text, key in zip(texts, keys, strict=False):
            if key is not None:
                # The least text leads, so that the order of the questions changes no name.
                least, other = sorted((leader(text), leader(firsts.setdefault(key, text))))
                leaders[other] = least
    return [leader(text) for text in texts]


def units(questions: Sequence[Question]) -> list[str]:
    """What a split keeps whole: the questions' groups, joined where they share a text or a query.

    Where that would chain most groups into one, they stay apart. A disjoint split then drops from training
    the questions that leak.
    """
    groups = [question.group for question in questions]
    joined = blocks(questions, groups)
    return joined if 2 * len(set(joined)) > len(set(groups)) else groups


def cut(groups: Sequence[str], shares: Mapping[Part, float]) -> list[Part]:
    """Each question's part: whole groups, about `shares` of the questions, and the rest for training."""
    sizes = Counter(groups)
    if len(sizes) <= len(shares):
        cause = f"Too few groups to split: {len(sizes)}, where {len(shares) + 1} are needed"
        raise UserError(
            f"{cause} (groups that share a question or a query count as one). Add more, or give a split."
        )
    free = sorted(sizes, key=digest)
    free.remove(max(free, key=sizes.__getitem__))  # it stays in train, which is then never empty
    parts: dict[str, Part] = {}
    for number, (part, share) in enumerate(shares.items(), 1):
        parts |= dict.fromkeys(_take(free, sizes, share * len(groups), keep=len(shares) - number), part)
        free = [group for group in free if group not in parts]
    return [parts.get(group, "train") for group in groups]


def cross_validation(groups: Sequence[str], strata: Mapping[str, str] | None = None) -> list[list[Part]]:
    """For each fold, each question's part. Every group is tested once, and about a tenth serves as dev.

    `strata` may give each group a stratum, whose questions are then spread evenly over the folds.
    """
    sizes = Counter(groups)
    slices = 2 * FOLDS if len(sizes) >= 2 * FOLDS else min(FOLDS, len(sizes))
    filled, slice_of = [0] * slices, {}
    filled_by_stratum: dict[str, list[int]] = defaultdict(lambda: [0] * slices)
    for group in sorted(sizes, key=lambda name: (-sizes[name], digest(name))):
        own = filled_by_stratum[strata[group] if strata else ""]
        _, _, slice_of[group] = min(zip(own, filled, range(slices), strict=True))
        own[slice_of[group]] += sizes[group]
        filled[slice_of[group]] += sizes[group]
    count, layouts = min(FOLDS, slices), []
    for fold in range(count):
        parts: list[Part] = ["test" if each % count == fold else "train" for each in range(slices)]
        parts[slices - count + (fold + 1) % count] = "dev"
        layouts.append([parts[slice_of[group]] for group in groups])
    return layouts


def leaks(known: Iterable[Question], asked: Iterable[Question]) -> list[tuple[bool, bool]]:
    """For each question asked, whether its text is among the known ones, and whether its SQL is."""
    texts, queries = set(), set()
    for question in known:
        texts.add(wording(question.text))
        queries.add(question.query_key)
    queries.discard(None)
    return [(wording(question.text) in texts, question.query_key in queries) for question in asked]


def _fold(questions: Sequence[Question], index: int, parts: Sequence[Part], split: str) -> Fold:
    train, dev, test = (np.flatnonzero([each == part for each in parts]) for part in PARTS)
    for part, items in zip(PARTS, (train, dev, test), strict=True):
        if not len(items):
            raise UserError(f"The corpus has no {part} questions. It needs train, dev and test.")
    before = len(train)
    if split == DISJOINT:
        tested, taught = ([questions[item] for item in items.tolist()] for items in (test, train))
        train = train[~np.any(leaks(tested, taught), axis=1)]
    if all(questions[item].pattern == NO_ANSWER for item in train.tolist()):
        cause = "shares its text or SQL with a test question" if not len(train) else "is without an answer"
        raise UserError(f"Every training question {cause}. Add other questions, or give a split.")
    return Fold(index, train, dev, test, before - len(train))


def _take(free: Sequence[str], sizes: Mapping[str, int], wanted: float, keep: int) -> list[str]:
    """The first groups that bring the count nearer to `wanted`: at least one, leaving at least `keep`."""
    taken: list[str] = []
    for group in free:
        if sizes[group] < 2 * wanted and len(free) - len(taken) > keep:
            taken.append(group)
            wanted -= sizes[group]
    return taken or [min(free, key=sizes.__getitem__)]
