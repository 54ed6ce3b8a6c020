"""Commands that put a method to use: train, compare, match, index and search."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twinbench.cli.common import Assignments, Dataset, Device, Json, Threads, print_json, quiet_stdout, say
from twinbench.core.errors import UserError
from twinbench.core.progress import notice

if TYPE_CHECKING:
    from twinbench.core.table import Table

app = typer.Typer()

ModelFolder = Annotated[Path, typer.Option("--model", metavar="DIR", help="The model's folder.")]
OptionalModel = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A trained model, instead of untrained minilm.")
]
IndexFolder = Annotated[Path, typer.Option("--index", metavar="DIR", help="The index's folder.")]
TableFile = Annotated[str, typer.Argument(help="A table file; FILE#2 is the second table in one.")]
OwnMethod = Annotated[
    str | None,
    typer.Option("--method", metavar="FILE.py:Class", help="For a model trained with a file of yours."),
]


@app.command()
def train(
    method: Annotated[str, typer.Option(metavar="M", help="A name from `list`, or FILE.py:Class.")],
    dataset: Dataset,
    model: ModelFolder,
    assignments: Assignments = None,
    seed: int = 0,
    device: Device = "cpu",
    threads: Threads = 1,
    force: Annotated[bool, typer.Option("--force", help="Replace the model that is there.")] = False,
) -> None:
    """Fit a method on a dataset, and save it with its threshold."""
    from twinbench.core.options import parse_assignments
    from twinbench.serving import training

    options = parse_assignments(assignments or [])
    trained = training.train(
        method, dataset, model, options=options, seed=seed, device=device, threads=threads, overwrite=force
    )
    threshold = trained.record.threshold
    ending = "" if threshold is None else f", with the threshold {threshold:.4g}"
    say(f"Saved {method} in {model}{ending}.")


@app.command()
def compare(
    first: TableFile,
    second: TableFile,
    model: OptionalModel = None,
    method: OwnMethod = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Score two tables: higher is more similar."""
    from twinbench.serving.models import load_model, untrained_model

    tables = _one_table(first), _one_table(second)
    with quiet_stdout():
        result = (load_model(model, method, device) if model else untrained_model(device)).compare(*tables)
    if as_json:
        print_json(asdict(result))
    elif result.threshold is None:
        say(f"{result.score:.4f} (untrained minilm; a model from `twinbench train` also gives a verdict)")
    else:
        verdict = "similar" if result.similar else "dissimilar"
        say(f"{result.score:.4f} {verdict} (threshold {result.threshold:.4f})")


@app.command()
def index(
    folder: Annotated[Path, typer.Argument(help="A folder of table files, at any depth.")],
    index: IndexFolder,
    model: OptionalModel = None,
    method: OwnMethod = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Embed a folder's tables for search; later, only what changed."""
    from twinbench.serving.index.update import update_index

    with quiet_stdout():
        report = update_index(folder, index, model, method=method, device=device)
    for problem in report.unreadable:
        notice(f"Left out: {problem}")
    if as_json:
        print_json(asdict(report))
    else:
        say(
            f"{index} holds {report.tables:,} tables: {report.embedded:,} newly embedded, "
            f"{report.files_removed:,} files removed, {len(report.unreadable):,} files unreadable."
        )


@app.command()
def search(
    file: TableFile,
    index: IndexFolder,
    k: Annotated[int, typer.Option("-k", min=1, help="How many tables.")] = 10,
    method: OwnMethod = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Find the indexed tables nearest to one."""
    from twinbench.serving.index.index import TableIndex

    query = _one_table(file)
    with quiet_stdout():
        hits = TableIndex(index, method, device).search(query, k)
    if as_json:
        print_json([asdict(hit) for hit in hits])
    else:
        for hit in hits:
            say(f"{hit.score:8.4f}  {hit.table}")


def _one_table(reference: str) -> Table:
    from twinbench.datasets.readers.files import named_tables

    file, mark, part = reference.rpartition("#")
    if not mark or Path(reference).exists():
        file, part = reference, ""
    path = Path(file)
    tables = {
        name.removeprefix(f"{path.name}#"): table for name, table in named_tables(path, path.parent).items()
    }
    if len(tables) == 1 and part in ("", "1"):
        return next(iter(tables.values()))
    if part not in tables:
        raise UserError(
            f"{file} holds {len(tables)} table(s). Choose one, such as '{file}#{next(iter(tables))}'."
        )
    return tables[part]
