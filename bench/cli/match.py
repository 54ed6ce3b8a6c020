"""The commands that use a pattern model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twinbench.cli.common import Device, Encoding, Json, print_json, quiet_stdout, say
from twinbench.cli.use_options import ModelFolder, OwnMethod
from twinbench.core.wording import counted

if TYPE_CHECKING:
    from twinbench.serving.tasks.patterns.model import Answer, PatternModel

app = typer.Typer()

SchemaFile = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|URL", help="The schema: DDL, Spider's tables.json, a SQLite file or a database's URL."
    ),
]


@app.command()
def match(
    questions: Annotated[list[str], typer.Argument(metavar="QUESTION...")],
    model: ModelFolder,
    k: Annotated[int, typer.Option("-k", min=1, help="How many examples to return for each question.")] = 1,
    schema: SchemaFile = None,
    database: Annotated[
        str | None,
        typer.Option(metavar="DB_ID", help="The database asked about: its own examples are chosen."),
    ] = None,
    encoding: Encoding = None,
    method: OwnMethod = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Find the known questions whose SQL has each question's pattern, or reject it."""
    with quiet_stdout():
        loaded = _pattern_model(model, method, device)
        answers = loaded.match(questions, k, schema=schema, database=database, encoding=encoding)
    if as_json:
        print_json(asdict(answers[0]) if len(answers) == 1 else list(map(asdict, answers)))
        return
    for number, (question, answer) in enumerate(zip(questions, answers, strict=True)):
        if number:
            say("")
        if len(answers) > 1:
            say(f"question: {question}")
        _show(answer, k)


@app.command()
def add(
    file: Annotated[
        Path, typer.Argument(help="Questions with their SQL or patterns: CSV, JSON or JSON Lines.")
    ],
    model: ModelFolder,
    schema: SchemaFile = None,
    encoding: Encoding = None,
    method: OwnMethod = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Add examples to a pattern model, which can return them at once."""
    with quiet_stdout(), _locked_model(model, method, device) as loaded:
        if added := loaded.add(file, schema=schema, encoding=encoding):
            loaded.save(model, overwrite=True)
    if as_json:
        print_json({"added": added, "examples": len(loaded.known)})
    else:
        say(f"Added {counted(added, 'example')}. The model can now return {len(loaded.known):,}.")


@app.command()
def remove(
    questions: Annotated[list[str], typer.Argument(metavar="QUESTION...")],
    model: ModelFolder,
    database: Annotated[
        str | None, typer.Option(metavar="DB_ID", help="Only the examples of this database.")
    ] = None,
    sql: Annotated[str | None, typer.Option(metavar="QUERY", help="Only the examples with this SQL.")] = None,
    method: OwnMethod = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Take the examples that ask these questions out of a pattern model."""
    with quiet_stdout(), _locked_model(model, method, device) as loaded:
        removed = loaded.remove(questions, database=database, sql=sql)
        loaded.save(model, overwrite=True)
    if as_json:
        print_json({"removed": removed, "examples": len(loaded.known)})
    else:
        say(f"Removed {counted(removed, 'example')}. The model can now return {len(loaded.known):,}.")


def _pattern_model(folder: Path, method: str | None, device: str) -> "PatternModel":
    from twinbench.serving.models import load_model
    from twinbench.serving.tasks.patterns.model import PatternModel

    return PatternModel.required(load_model(folder, method, device))


@contextmanager
def _locked_model(folder: Path, method: str | None, device: str) -> Iterator["PatternModel"]:
    """Open a pattern model under its lock, so that the counts that a command prints are true."""
    from twinbench.serving.model_folder import model_lock, read_model_record

    folder = folder.expanduser()
    read_model_record(folder)  # or the lock would be left in a folder that isn't a model's
    with model_lock(folder):
        yield _pattern_model(folder, method, device)


def _show(answer: "Answer", k: int) -> None:
    if answer.database:
        others = "" if answer.own_database else " (it has no examples, so these are of other databases)"
        say(f"database: {answer.database}{others}")
    if answer.pattern is not None:
        say(f"pattern:  {', '.join(f'{name}: {value}' for name, value in answer.pattern.items())}")
        say(f"nearest:  {answer.nearest}")
        say(f"distance: {answer.distance:.4f}")
    elif answer.distance is None:
        say("rejected: the model finds nothing to go on in this question.")
    elif answer.threshold is None or answer.distance < answer.threshold:
        say("rejected: this question was added as one that has no answer.")
    else:
        say(f"rejected: the nearest question is at {answer.distance:.4f}, and β is {answer.threshold:.4f}.")
    for number, example in enumerate(answer.examples, 1):
        if k > 1 or example["sql"]:
            say(f"{number}. {example['text']}  ({example['distance']:.4f})")
        for line in (example["sql"] or "").splitlines():  # on one line, a comment would swallow the rest
            say(f"   {line}")
