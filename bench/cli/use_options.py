"""Options of the commands that put a method to use."""

from pathlib import Path
from typing import Annotated

import typer

ModelFolder = Annotated[Path, typer.Option("--model", metavar="DIR", help="The model's folder.")]
OptionalModel = Annotated[
    Path | None,
    typer.Option("--model", metavar="DIR", help="A trained model, instead of an untrained method."),
]
IndexFolder = Annotated[Path, typer.Option("--index", metavar="DIR", help="The index's folder.")]
TableFile = Annotated[
    str, typer.Argument(help="A table file; FILE#2 or FILE#Sheet for one of several in it.")
]
OwnMethod = Annotated[
    str | None,
    typer.Option(
        "--method", metavar="FILE.py:Class", help="If it was made with a file of yours: that again."
    ),
]
AnyMethod = Annotated[
    str | None,
    typer.Option(
        "--method",
        metavar="M",
        help="A name from `list` (sketch by default), or FILE.py:Class, also beside a --model of yours.",
    ),
]
MatcherOption = Annotated[
    str | None,
    typer.Option(
        "--matcher",
        metavar="M",
        help="The column matcher: a name from `list` (align by default), or FILE.py:Class.",
    ),
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes. By default, the machine's cores.")
]
