"""Commands that put a method to use on tables: train, compare, index, search and groups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twinbench.cli.common import (
    Assignments,
    Dataset,
    Device,
    Encoding,
    Json,
    Threads,
    print_json,
    quiet_stdout,
    say,
)
from twinbench.core.problems import one_line
from twinbench.core.progress import notice

if TYPE_CHECKING:
    from twinbench.serving.relations.explanation import Explanation

app = typer.Typer()

_LINES_SHOWN = 20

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
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes. By default, the machine's cores.")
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
    encoding: Encoding = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the model that is there.")] = False,
) -> None:
    """Fit a method on a dataset, and save it with its threshold."""
    from twinbench.core.options import parse_assignments
    from twinbench.serving import training

    trained = training.train(
        method,
        dataset,
        model,
        options=parse_assignments(assignments or []),
        seed=seed,
        device=device,
        threads=threads,
        overwrite=force,
        encoding=encoding,
    )
    threshold = trained.record.threshold
    ending = "" if threshold is None else f", with the threshold {threshold:.4g}"
    say(f"Saved {method} in {model}{ending}.")


@app.command()
def compare(
    first: TableFile,
    second: TableFile,
    model: OptionalModel = None,
    method: AnyMethod = None,
    assignments: Assignments = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Score two tables, and show their matching columns, shared rows and relation."""
    from twinbench.core.options import parse_assignments
    from twinbench.serving import comparing
    from twinbench.serving.tasks.tables import DEFAULT_METHOD

    options = parse_assignments(assignments or [])
    with quiet_stdout():
        result = comparing.compare(
            first, second, model, method=method, options=options, encoding=encoding, device=device
        )
    if as_json:
        print_json(asdict(result))
        return
    if result.threshold is None:
        say(f"{result.score:.4f} (by {model or method or DEFAULT_METHOD}, which has no threshold)")
    else:
        verdict = "similar" if result.similar else "dissimilar"
        say(f"{result.score:.4f} {verdict} (threshold {result.threshold:.4f})")
    _say_explanation(result, "")


@app.command()
def index(
    folder: Annotated[Path, typer.Argument(help="A folder of table files, at any depth.")],
    index: IndexFolder,
    model: OptionalModel = None,
    method: AnyMethod = None,
    assignments: Assignments = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
    ] = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Index a folder's tables for search; later, only what changed. An index keeps its method."""
    from twinbench.core.options import parse_assignments
    from twinbench.serving.index.update import update_index

    with quiet_stdout():
        report = update_index(
            folder,
            index,
            model,
            method=method,
            options=parse_assignments(assignments or []),
            encoding=encoding,
            device=device,
            jobs=jobs,
            scheduler=scheduler,
        )
    _name_each("Left out", report.unreadable)
    _name_each("Passed over", report.passed_over)
    if as_json:
        print_json(asdict(report))
    else:
        say(
            f"{index} holds {report.tables:,} tables, by {report.method}: "
            f"{report.embedded:,} newly embedded, {report.files_removed:,} files removed, "
            f"{len(report.unreadable):,} files unreadable, {len(report.passed_over):,} passed over."
        )


@app.command()
def search(
    files: Annotated[
        list[str], typer.Argument(help="Table files; FILE#2 or FILE#Sheet for one table of a file.")
    ],
    index: IndexFolder,
    k: Annotated[int, typer.Option("-k", min=1, help="How many tables.")] = 10,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each hit's relation, matching columns and shared rows.")
    ] = False,
    method: OwnMethod = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Find the indexed tables most like each of these. Its own file is left out."""
    from twinbench.serving.answers import ExplainedHit
    from twinbench.serving.index.index import TableIndex

    with quiet_stdout():
        results = TableIndex(index, method, device).search(files, k, explain=explain, encoding=encoding)
    if as_json:
        print_json((results if len(files) > 1 else results[0]).records())
        return
    for result in results:
        if len(files) > 1:
            say(f"{result.query}:")
        if not result:
            notice(f"No other table in {index} has anything in common with {result.query}.")
        for hit in result:
            say(f"{hit.score:8.4f}  {hit.table}")
            if isinstance(hit, ExplainedHit):
                _say_explanation(hit, " " * 10)


@app.command()
def groups(
    index: IndexFolder,
    page: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page that shows the aligned columns.")
    ] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """List an index's duplicates, and its groups of tables that could be stacked."""
    from twinbench.serving.index import grouping

    found = grouping.groups(index, page=page, jobs=jobs)
    if as_json:
        print_json([vars(group) for group in found])
        return
    for group in found:
        kind = "near-duplicate" if group.relation == "duplicate" and not group.exact else group.relation
        say(f"{kind} ({len(group.tables):,} tables)")
        for table in group.tables:
            say(f"  {table}")
    duplicates = sum(group.relation == "duplicate" for group in found)
    ending = f" They are shown in {page}." if page else ""
    say(f"Groups: {duplicates:,} of duplicates, {len(found) - duplicates:,} unionable.{ending}")


def _say_explanation(explanation: Explanation, indent: str) -> None:
    from rich.cells import cell_len, set_cell_size

    say(f"{indent}{explanation.summary()}")
    names = [one_line(match.left) for match in explanation.columns]
    width = min(max(map(cell_len, names), default=0), 40)
    for name, match in zip(names, explanation.columns, strict=True):
        say(f"{indent}  {match.score:.2f}  {set_cell_size(name, max(width, cell_len(name)))} = {match.right}")


def _name_each(what: str, lines: Sequence[str]) -> None:
    for line in lines[:_LINES_SHOWN]:
        notice(one_line(f"{what}: {line}"))
    if len(lines) > _LINES_SHOWN:
        notice(f"{what}: {len(lines) - _LINES_SHOWN:,} more, which --json lists.")
