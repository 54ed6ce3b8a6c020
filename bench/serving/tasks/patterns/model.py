"""A model of questions: it answers one with the best known examples, and says whether to trust them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from twinbench.core.errors import UserError
from twinbench.core.hashing import file_digest
from twinbench.core.options import require_count
from twinbench.core.progress import notice
from twinbench.core.task import Fold
from twinbench.core.wording import counted
from twinbench.serving.mlflow_files import Signature
from twinbench.serving.model_folder import ModelRecord, model_lock, saved_record, write_model
from twinbench.serving.stored_model import Model, Seen, refuse_to_lose_examples
from twinbench.serving.tasks.patterns import inputs
from twinbench.serving.tasks.patterns.examples import Examples
from twinbench.serving.tasks.patterns.known_questions import KNOWN_FILE, Known, KnownQuestions
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod
from twinbench.tasks.patterns.types import Asked, PatternCorpus, Schema

if TYPE_CHECKING:
    from twinbench.running.corpora import LoadedDataset


@dataclass(frozen=True)
class Answer:
    """What a model finds for one question.

    Attributes:
        accepted: Whether the first example is nearer than β, and the question wasn't added as unanswerable.
        pattern: That example's pattern, by constituent. None if the question is rejected.
        nearest: That example's text. None if the model finds nothing to go on.
        distance: To that example. Lower is surer.
        threshold: β, or None for a method that rejects nothing.
        examples: The best known questions, best first, even where the question is rejected. Each has its
            `text`, `sql` and `distance`, and the other columns of the file that it came from.
        database: The name of the database that the question was taken to be about, if any.
        own_database: Whether the examples are that database's. They are wherever the model has any.
    """

    accepted: bool
    pattern: dict[str, str] | None
    nearest: str | None
    distance: float | None
    threshold: float | None
    examples: list[dict[str, Any]] = field(default_factory=list)
    database: str | None = None
    own_database: bool = False


@dataclass(frozen=True)
class PatternModel(Model[PatternMethod]):
    """What `train` and `load_model` return for a pattern method."""

    subject = "questions"
    command = "match"

    signature = Signature(required=("question",), optional=("database",), parameters={"k": 1})

    _examples: Examples

    @classmethod
    def training_corpus(cls, corpus: PatternCorpus, folder: Path) -> PatternCorpus:
        """The corpus with the examples that were added to the model in `folder`, less the removed ones."""
        with model_lock(folder) if saved_record(folder) else nullcontext():
            saved = _saved_examples(folder, corpus.constituents)
        if saved is None or not (saved.added or saved.removed_at):
            return corpus
        given = KnownQuestions(list(map(Known.of, corpus.questions)), corpus.schemas)
        known = given.merged(saved)
        in_corpus, remaining = set(given.keys), set(known.keys)
        kept = [each for each, key in zip(corpus.questions, given.keys, strict=True) if key in remaining]
        missing = [each for each in known.added if each.key not in in_corpus]
        added = [each.parsed_again(saved.sql_dialect).question() for each in missing]
        notice(
            f"Keeping the edits of the model in {folder}: "
            f"training on {counted(len(added), 'added example')}, "
            f"and leaving out {counted(len(corpus.questions) - len(kept), 'removed example')}."
        )
        return replace(corpus, questions=(*kept, *added), schemas=known.schemas)

    @classmethod
    def trained(cls, record: ModelRecord, method: PatternMethod, corpus: PatternCorpus, fold: Fold) -> Self:
        """A model whose examples are the questions that the method was fitted on."""
        examples = [Known.of(corpus.questions[item]) for item in fold.train]
        known = KnownQuestions(examples, corpus.schemas, corpus.sql_dialect)
        record = record.model_copy(update={"constituents": corpus.constituents})
        return cls(record, method, Examples(method, known))

    @classmethod
    def opened(cls, record: ModelRecord, method: PatternMethod, folder: Path) -> Self:
        """A model with the examples that are saved in `folder`."""
        examples = Examples(method, KnownQuestions.read(folder / record.subfolder))
        examples.folders.add(folder.resolve())
        return cls(record, method, examples)

    def examples_seen(self, corpus: PatternCorpus, folds: Sequence[Fold]) -> Seen:
        """The test questions whose text or SQL it knows."""
        from twinbench.serving.tasks.patterns.transfer import questions_seen

        return questions_seen(self._examples.known, corpus, folds)

    def with_examples(
        self, name: str, dataset: LoadedDataset, split: str, folds: list[Fold]
    ) -> tuple[LoadedDataset, list[Fold]]:
        """The dataset and its folds, with the model's own examples as the whole pool, as for `match`."""
        from twinbench.serving.tasks.patterns.transfer import with_own_examples

        return with_own_examples(self._examples.known, self.record.constituents, name, dataset, split, folds)

    @property
    def known(self) -> list[Known]:
        """The examples that `match` can return."""
        return self._examples.known.answerable

    @property
    def sql_dialect(self) -> str:
        """The dialect of the examples' SQL, and of any DDL."""
        return self._examples.known.sql_dialect

    @overload
    def match(  # type: ignore[overload-overlap]  # a text is iterable too
        self,
        question: str,
        k: int = 1,
        *,
        schema: Schema | str | Path | None = None,
        database: str | None = None,
        encoding: str | None = None,
    ) -> Answer: ...
    @overload
    def match(
        self,
        question: Iterable[str],
        k: int = 1,
        *,
        schema: Schema | str | Path | None = None,
        database: str | None = None,
        encoding: str | None = None,
    ) -> list[Answer]: ...
    def match(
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
            schema: Of the database asked about: a `Schema`, DDL, a database's URL, or the path of a SQLite
                file, a file of DDL or Spider's tables.json. By default the model's own, if it has just one
                or `database` names one.
            database: The database asked about. Where the model has examples of it, only those are returned.
                Without it, each question gets the one of `schema` whose names it mentions most.
            encoding: Of the schema's file. By default it is guessed.

        Returns:
            An `Answer` for a text, and a list of them for many.
        """
        texts = inputs.question_texts(question)
        require_count(k)
        given = None if schema is None else inputs.given_schemas(schema, self.sql_dialect, encoding)
        with self._examples.lock:
            asked = inputs.asked_questions(texts, self._examples.known, given, database)
            found = self._examples.ranker.rank(asked, min(k, len(self.known)))
            answers = list(map(self._answer, found.nearest.tolist(), found.distance.tolist(), asked))
        return answers[0] if isinstance(question, str) else answers

    def add(
        self, examples: Any, *, schema: Schema | str | Path | None = None, encoding: str | None = None
    ) -> int:
        """Let `match` return more examples. β stays.

        An example whose question the model already knows is a correction, and is returned before the older
        one. A question added with the SQL `null` is rejected from then on. Call `save` to keep them.
        Several threads may add at once. For a database that it knows mostly from added examples, `sps-plus`
        trains a small model of them, which takes some seconds.

        Args:
            examples: A file, a DataFrame, a dict or dicts, with the columns of a folder's questions.
            schema: As for `match`, where they are about databases that the model doesn't know.
            encoding: Of the files. By default it is guessed.

        Returns:
            How many were new. One with the text, SQL, pattern and database of a known one is passed over,
            unless that has been corrected: adding it again undoes the correction.
        """
        dialect = self.sql_dialect
        questions, schemas = inputs.given_examples(examples, self.record.constituents, dialect, encoding)
        given = {} if schema is None else inputs.given_schemas(schema, dialect, encoding)
        with self._examples.lock:
            old = self._examples.known
            schemas |= inputs.schemas_by_own_name(given, questions, old.schemas)
            questions = inputs.with_database(questions, schemas or old.schemas, old.examples)
            questions = old.in_own_spelling(questions)
            start = old.now()
            offered = [Known.of(question, start + order) for order, question in enumerate(questions)]
            new = old.news_among(offered)
            used = {each.database for each in new}
            schemas = {name: each for name, each in schemas.items() if name in used}
            self._examples.change_to(old.edited(new, schemas, {}))
        return len(new)

    def remove(
        self, questions: str | Iterable[str], *, database: str | None = None, sql: str | None = None
    ) -> int:
        """Take examples out, so that `match` never returns them. Call `save` to keep it so.

        Args:
            questions: The text of an example, or many. Case, spacing and final punctuation don't count.
            database: Only the examples of this database.
            sql: Only the examples with this SQL, as when a corrected one is to go and its correction to stay.

        Returns:
            How many examples went. If a question has none, nothing goes, and `UserError` is raised.
        """
        with self._examples.lock:
            old = self._examples.known
            chosen = inputs.chosen_examples(inputs.question_texts(questions), old.examples, database, sql)
            known = old.edited([], {}, dict.fromkeys((each.key for each in chosen), old.now()))
            if not known.answerable:
                raise UserError("That would leave the model with no example. Add others first.")
            self._examples.change_to(known)
        return len(chosen)

    def answer_rows(self, rows: Sequence[Mapping[str, str]], **parameters: int) -> list[dict[str, Any]]:
        """The `Answer` to each row's question, with `k` examples."""
        k = int(parameters.get("k", 1))
        return [asdict(self.match(row["question"], k, database=row.get("database") or None)) for row in rows]

    def _replace(self, folder: Path) -> None:
        """Replace the saved model, after taking in what others have added to it or removed from it."""
        saved = saved_record(folder)
        if saved and folder.resolve() in self._examples.folders and not saved.has_same_training(self.record):
            raise UserError(
                f"The model in {folder} was trained again after this one was opened. Load it again and "
                "repeat your changes, or save this one in a new folder."
            )
        with self._examples.lock:
            if theirs := _saved_examples(folder, self.record.constituents):
                self._examples.change_to(self._examples.known.merged(theirs))
            record = self.record.model_copy(update={"added_examples": len(self._examples.known.added)})
            write_model(folder, record, self._write_files)
            self._examples.folders.add(folder.resolve())

    def _write_files(self, folder: Path) -> None:
        super()._write_files(folder)
        self._examples.known.write(folder)

    def _answer(self, positions: list[int], distances: list[float], asked: Asked) -> Answer:
        beta, database = self.record.threshold, asked.database
        own = database in self._examples.known.databases
        found = [
            (self.known[at], gap) for at, gap in zip(positions, distances, strict=True) if at != NO_MATCH
        ]
        if not found:
            return Answer(False, None, None, None, beta, [], database, own)
        first, distance = found[0]
        is_near = distance < (math.inf if beta is None else beta)
        accepted = is_near and not self._examples.known.is_marked_unanswerable(asked.text, database)
        pattern = dict(zip(self.record.constituents, first.pattern, strict=True)) if accepted else None
        examples = [_example(*each) for each in found]
        return Answer(accepted, pattern, first.text, distance, beta, examples, database, own)


def _saved_examples(folder: Path, constituents: Sequence[str]) -> KnownQuestions | None:
    """The examples of the model in `folder`, if a model of these constituents can take on its edits."""
    saved = saved_record(folder)
    if saved is None or KNOWN_FILE not in saved.files:
        return None
    file = folder / saved.subfolder / KNOWN_FILE
    if not file.is_file() or file_digest(file) != saved.files[KNOWN_FILE]:
        refuse_to_lose_examples(folder, saved.added_examples)
        return None
    known = KnownQuestions.read(file.parent)
    if saved.constituents != tuple(constituents):
        refuse_to_lose_examples(folder, len(known.added))
        return None
    return known


def _example(known: Known, distance: float) -> dict[str, Any]:
    own = {"own_distance" if name == "distance" else name: cell for name, cell in known.columns.items()}
    database = {"db_id": known.database} if known.database and not own else {}
    return {"text": known.text, "sql": known.sql, "distance": distance} | database | own
