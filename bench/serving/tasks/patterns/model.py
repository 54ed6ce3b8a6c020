"""A model of questions: it answers one with the best known examples, and says whether to trust them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, overload

from twinbench.core.errors import UserError, unknown
from twinbench.core.options import require_count
from twinbench.core.task import Fold
from twinbench.serving.stored_model import Model, ModelRecord
from twinbench.serving.tasks.patterns import inputs
from twinbench.serving.tasks.patterns.known_questions import Known, KnownQuestions
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod
from twinbench.tasks.patterns.ranking import Ranker
from twinbench.tasks.patterns.types import Asked, PatternCorpus, Schema


@dataclass(frozen=True)
class Answer:
    """What a model finds for one question.

    Attributes:
        accepted: Whether the first example is nearer than β.
        pattern: That example's pattern, by constituent. None if the question is rejected.
        nearest: That example's text. None if the model finds nothing to go on.
        distance: To that example. Lower is surer.
        threshold: β, or None for a method that rejects nothing.
        examples: The best known questions, best first, even where the question is rejected. Each has its
            `text`, `sql` and `distance`, and the other columns of the file that it came from.
        database: The name of the schema that the question was read with, if any.
    """

    accepted: bool
    pattern: dict[str, str] | None
    nearest: str | None
    distance: float | None
    threshold: float | None
    examples: list[dict[str, Any]] = field(default_factory=list)
    database: str | None = None


class _Examples:
    """The part of a model that grows."""

    def __init__(self, method: PatternMethod, known: KnownQuestions) -> None:
        self.replace(method, known)

    def replace(self, method: PatternMethod, known: KnownQuestions) -> None:
        self.known = known
        self.ranker = Ranker(method, [each.pattern for each in known.answerable])


@dataclass(frozen=True)
class PatternModel(Model[PatternMethod]):
    """What `train` and `load_model` return for a pattern method."""

    subject = "questions"
    command = "match"

    _examples: _Examples

    @classmethod
    def trained(cls, record: ModelRecord, method: PatternMethod, corpus: PatternCorpus, fold: Fold) -> Self:
        """With the questions that the method was fitted on."""
        questions = (corpus.questions[item] for item in fold.train)
        known = KnownQuestions([], {}, corpus.sql_dialect).extended(questions, corpus.schemas)
        record = record.model_copy(update={"constituents": corpus.constituents})
        return cls(record, method, _Examples(method, known))

    @classmethod
    def opened(cls, record: ModelRecord, method: PatternMethod, folder: Path) -> Self:
        """With the folder's examples."""
        return cls(record, method, _Examples(method, KnownQuestions.read(folder)))

    def write_own_files(self, folder: Path) -> None:
        """The examples."""
        self._examples.known.write(folder)

    @property
    def known(self) -> list[Known]:
        """The examples that `match` can return."""
        return self._examples.known.answerable

    @property
    def sql_dialect(self) -> str:
        """Of the examples, and of any DDL."""
        return self._examples.known.sql_dialect

    @overload
    def match(self, question: str, k: int = 1, **options: Any) -> Answer: ...
    @overload
    def match(self, question: Iterable[str], k: int = 1, **options: Any) -> list[Answer]: ...
    def match(  # type: ignore[misc]
        self,
        question: str | Iterable[str],
        k: int = 1,
        *,
        schema: Schema | str | Path | None = None,
        database: str | None = None,
        encoding: str | None = None,
    ) -> Answer | list[Answer]:
        """Find the known questions whose SQL is likeliest to have the question's pattern.

        Args:
            question: A text, or many.
            k: How many examples to return for each.
            schema: Of the database asked about: a `Schema`, DDL, or the path of a file of DDL or of Spider's
                tables.json. By default the model's own, if it has just one or `database` names one.
            database: Which of several schemas. Without it, each question gets the one of `schema` whose
                names it mentions most.
            encoding: Of the schema's file. By default it is guessed.

        Returns:
            An `Answer` for a text, and a list of them for many.
        """
        texts = inputs.question_texts(question)
        require_count(k)
        known = self._examples.known
        schemas = (
            known.schemas if schema is None else inputs.given_schemas(schema, known.sql_dialect, encoding)
        )
        names = _databases(texts, schemas, database, given=schema is not None)
        asked = [Asked(text, schemas.get(name or "")) for text, name in zip(texts, names, strict=True)]
        found = self._examples.ranker.rank(asked, min(k, len(self.known)))
        answers = list(map(self._answer, found.nearest.tolist(), found.distance.tolist(), names))
        return answers[0] if isinstance(question, str) else answers

    def add(
        self, examples: Any, *, schema: Schema | str | Path | None = None, encoding: str | None = None
    ) -> int:
        """Let `match` return more examples. The built-in methods train nothing again, and β stays.

        Call `save` to keep them.

        Args:
            examples: A file, a DataFrame, a dict or dicts, with the columns of a folder's questions.
            schema: As for `match`, where they are about databases that the model doesn't know.
            encoding: Of the files. By default it is guessed.

        Returns:
            How many were new. One with the text, SQL, pattern and database of a known one is passed over.
        """
        old = self._examples.known
        questions, schemas = inputs.given_examples(
            examples, self.record.constituents, old.sql_dialect, encoding
        )
        if schema is not None:
            given = inputs.given_schemas(schema, old.sql_dialect, encoding)
            if len(given) == 1:  # it is theirs, whatever they or the model call it
                [(name, only)] = given.items()
                name = next((own for own, each in old.schemas.items() if each == only), name)
                given = {each.database or name: only for each in questions}
            schemas |= given
        seen = {(each.text, each.sql, each.pattern, each.database) for each in old.examples}
        distinct = {
            (each.text, each.sql, each.pattern, each.database): each
            for each in inputs.with_database(questions, schemas or old.schemas)
        }
        new = [each for key, each in distinct.items() if key not in seen]
        used = {each.database for each in new}
        known = old.extended(new, {name: each for name, each in schemas.items() if name in used})
        if len(known.answerable) > len(old.answerable):
            self.method.extend(known.pool(), len(old.answerable))
        self._examples.replace(self.method, known)
        return len(new)

    def _answer(self, positions: list[int], distances: list[float], database: str | None) -> Answer:
        beta = self.record.threshold
        found = [
            (self.known[at], gap) for at, gap in zip(positions, distances, strict=True) if at != NO_MATCH
        ]
        if not found:
            return Answer(False, None, None, None, beta, [], database)
        first, distance = found[0]
        accepted = distance < (math.inf if beta is None else beta)
        pattern = dict(zip(self.record.constituents, first.pattern, strict=True)) if accepted else None
        return Answer(
            accepted, pattern, first.text, distance, beta, [_example(*each) for each in found], database
        )


def _example(known: Known, distance: float) -> dict[str, Any]:
    own = {"own_distance" if name == "distance" else name: cell for name, cell in known.columns.items()}
    database = {"db_id": known.database} if known.database and not own else {}
    return {"text": known.text, "sql": known.sql, "distance": distance} | database | own


def _databases(
    texts: list[str], schemas: Mapping[str, Schema], asked: str | None, given: bool
) -> list[str | None]:
    """The name of each question's schema."""
    if asked in schemas:
        return [asked] * len(texts)
    if len(schemas) == 1 and (given or asked is None):
        return [next(iter(schemas))] * len(texts)
    if asked is not None and schemas:
        raise UserError(f"{unknown('database', asked, schemas)} For another, give its schema.")
    return [inputs.likeliest_database(text, schemas) if given and schemas else None for text in texts]
