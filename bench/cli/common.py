"""Options that several commands take, and their output."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from twinbench.core.problems import one_line

DEFAULT_OUT = Path("results")

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder of results.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
Dataset = Annotated[
    str, typer.Option(metavar="NAME|FOLDER", help="A name from `list`, or a folder of your own.")
]
Split = Annotated[
    str | None,
    typer.Option(
        metavar="S",
        help="disjoint, authors, own-database, own-database-dev, or random. By default the corpus's own.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="An option, for the methods that have it."),
]
Device = Annotated[
    str, typer.Option(metavar="D", help="cpu, cuda, cuda:N, mps, or auto for a GPU where there is one.")
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of your text files, such as cp1250. Otherwise it is guessed."),
]
Threads = Annotated[int, typer.Option(min=1, help="Threads a fit. A trained model depends on their number.")]

# Users' text is never read as markup.
output = Console(highlight=False, markup=False, emoji=False)


def print_json(value: object) -> None:
    """The whole standard output of a command with `--json`."""
    print(json.dumps(value, indent=2))


def say(line: str) -> None:
    """One line on standard output, which may quote the user's text."""
    output.print(one_line(line), soft_wrap=True)


@contextmanager
def quiet_stdout() -> Iterator[None]:
    """What a method or its library prints goes to standard error, from worker processes too."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
