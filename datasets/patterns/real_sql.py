"""What the corpora of real SQL share: from their records to questions."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from twinbench.core.errors import UserError
from twinbench.tasks.patterns import splits
from twinbench.tasks.patterns.types import NO_ANSWER, UNPARSED, Part, PatternCorpus, Question, Schema

# Of the patterns, skeletons and schemas. Raise it when they change, or cached corpora will keep the old.
VERSION = 2
DEV_SHARE = 0.1
DEV_AS_TEST = (
    "The official test part isn't used: the official dev part is our test, and our dev is a tenth of the "
    "official training set, cut by database."
)


class Example(NamedTuple):
    """A record of a corpus's own files."""

    part: Part
    database: str
    text: str
    sql: str | None  # None where the question has no answer


def read_json(path: Path) -> Any:
    """The value in a verified file."""
    return json.loads(path.read_bytes())


def corpus_of(examples: Iterable[Example], schemas: Mapping[str, Schema]) -> PatternCorpus:
    """With the database as each question's group. Queries that can't be parsed are left out and counted."""
    from twinbench.tasks.patterns.sql import CONSTITUENTS, structure_of

    questions, numbers, dropped = [], Counter[str](), Counter[str]()
    for part, database, text, sql in examples:
        numbers[part] += 1
        question = Question(
            f"{part}-{numbers[part]}", text, NO_ANSWER, database, part, sql, database=database
        )
        try:
            questions.append(question if sql is None else replace(question, **structure_of(sql)._asdict()))
        except UserError:
            dropped[UNPARSED] += 1
    used = {name: schemas[name] for name in sorted({str(each.database) for each in questions})}
    return PatternCorpus(CONSTITUENTS, tuple(questions), dict(dropped), used)


def with_own_dev(corpus: PatternCorpus) -> PatternCorpus:
    """With a dev part cut from train, by group."""
    groups = [each.group for each in corpus.questions if each.part == "train"]
    parts = dict(zip(groups, splits.cut(groups, {"dev": DEV_SHARE}), strict=True))
    questions = (replace(q, part=parts[q.group]) if q.part == "train" else q for q in corpus.questions)
    return replace(corpus, questions=tuple(questions), split="dev-as-test")
