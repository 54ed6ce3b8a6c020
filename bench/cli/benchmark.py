"""Commands that make results: run, export and evaluate."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twinbench.cli.common import (
    DEFAULT_OUT,
    Assignments,
    Dataset,
    Device,
    Encoding,
    Json,
    Out,
    Split,
    Threads,
    output,
    print_json,
    quiet_stdout,
    say,
)
from twinbench.core.errors import UserError
from twinbench.core.progress import notice, progress_bar
from twinbench.core.urls import scheme_of

if TYPE_CHECKING:
    from twinbench.results.store import StoredRun

# With more stored runs than this, `run` prints the command for the report instead of making it.
MOST_RUNS_FOR_A_QUICK_REPORT = 30  # more than the demo suite has

Perturb = Annotated[
    str | None, typer.Option(metavar="NAME", help="Change every table, as `run --perturb` does.")
]
NoLabels = Annotated[
    bool,
    typer.Option(
        "--no-labels", help="The program learns from no label, so every training pair sets its threshold."
    ),
]

app = typer.Typer()


@app.command()
def run(
    method: Annotated[
        list[str] | None, typer.Option(metavar="M[,M...]", help="Names from `list`, or FILE.py:Class.")
    ] = None,
    dataset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FOLDER[,...]", help="Names from `list`, folders, or databases."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR[,DIR...]", help="Score saved models as they are, with their thresholds."),
    ] = None,
    split: Split = None,
    perturb: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[,NAME]|all",
            help="Also run with every table changed, and show the drop: no-captions, no-headers, "
            "short-headers, few-rows, few-columns, shuffled, transposed.",
        ),
    ] = None,
    assignments: Assignments = None,
    sweep: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B,C", help="Run each of an option's values.")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="The name of one method's row.")] = None,
    seed: Annotated[
        list[str] | None,
        typer.Option(metavar="N[,N...]", help="Changes the model, never the folds. 0 by default."),
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="demo (default), paper, robustness, full, or a TOML file."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="Folds to run at once. For built-in methods, one a core by default."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the folds to this Dask scheduler.")
    ] = None,
    device: Device = "cpu",
    threads: Threads = 1,
    encoding: Encoding = None,
    out: Out = DEFAULT_OUT,
    force: Annotated[bool, typer.Option("--force", help="Compute again what is already stored.")] = False,
    retime: Annotated[
        bool, typer.Option("--retime", help="Measure again a latency that other jobs disturbed.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train and evaluate methods, store the results, and log them to MLflow."""
    from twinbench import api
    from twinbench.core.options import parse_assignments
    from twinbench.running.settings import Settings

    failed = None
    try:
        with quiet_stdout():
            runs = api.run(
                _items(method),
                _items(dataset),
                model=_items(model),
                split=split,
                perturb=_items(perturb),
                options=parse_assignments(assignments or []),
                sweep={
                    key: values.split(",")
                    for key, values in parse_assignments(sweep or [], "--sweep").items()
                },
                label=label,
                seed=[_seed(text) for text in _items(seed)],
                suite=suite,
                out=out,
                settings=Settings(jobs, scheduler, device, threads, force, retime, encoding),
            )
    except api.RunsFailed as error:
        failed, runs = error, error.finished
    _present(runs, out, as_json)
    if failed:
        notice(str(failed))
        raise typer.Exit(2 if all(isinstance(error, UserError) for _, error in failed.failures) else 1)


@app.command()
def export(
    dataset: Dataset,
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    split: Split = None,
    perturb: Perturb = None,
    no_labels: NoLabels = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Write a dataset's folds, for another program to score."""
    from twinbench.running import external

    with quiet_stdout():
        names = external.export(
            dataset, to, split=split, perturb=perturb, no_labels=no_labels, encoding=encoding
        )
    if as_json:
        print_json({"files": [str((to / name).resolve()) for name in names]})
    else:
        say(f"Wrote {' and '.join(names)} in {to}.")


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="Scores, matches, a TREC run or .npz vectors.")],
    dataset: Dataset,
    name: Annotated[str | None, typer.Option(help="On the leaderboard. The file's name by default.")] = None,
    split: Split = None,
    perturb: Perturb = None,
    no_labels: NoLabels = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="For vectors: metric=dot|euclidean, expand=true."),
    ] = None,
    encoding: Encoding = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    """Judge and rank another program's predictions or vectors."""
    from twinbench import api
    from twinbench.core.options import parse_assignments

    with quiet_stdout():
        stored = api.evaluate(
            file,
            dataset,
            name=name,
            split=split,
            perturb=perturb,
            no_labels=no_labels,
            options=parse_assignments(assignments or []),
            out=out,
            encoding=encoding,
        )
    _present([stored], out, as_json)


def _present(runs: list[StoredRun], out: Path, as_json: bool) -> None:
    from twinbench.reports.leaderboard import robustness_tables, terminal_tables
    from twinbench.results.boards import board_key, build_boards, leaks
    from twinbench.results.robustness import robustness_of
    from twinbench.results.store import read_runs

    stored, problems = read_runs(out)
    asked = set(map(board_key, runs))
    quoted = [each for each in stored if each.result.source == "quoted" and board_key(each) in asked]
    if as_json:
        print_json(
            [
                {
                    "method": each.result.method.name,
                    "label": each.result.method.label,
                    "dataset": each.result.dataset.name,
                    "split": each.result.split,
                    "perturbation": each.result.dataset.perturbation,
                    "seed": each.result.seed,
                    "options": each.result.method.changed,
                    "leaks": leaks(each),
                    "metrics": each.metrics,
                    "notes": each.result.notes,
                    "path": str(each.path.resolve()),
                }
                for each in runs
            ]
        )
    else:
        drops = robustness_of(runs, stored)
        # With several perturbations, the table of drops stands for their boards.
        is_summarised = len({each.result.dataset.perturbation for each in runs} - {None}) > 1
        shown = [each for each in runs if not (drops and is_summarised and each.result.dataset.perturbation)]
        for table in [*terminal_tables(build_boards([*shown, *quoted])), *robustness_tables(drops)]:
            output.print(table)
    _tell_notes(runs)
    if runs:
        _point_onwards(out, stored, problems)


def _tell_notes(runs: list[StoredRun]) -> None:
    """Print each note once for a corpus, after the methods that it is about."""
    labels = defaultdict(list)
    for result in (run.result for run in runs):
        for note in result.notes:
            labels[result.dataset.name, note].append(result.method.label)
    for (corpus, note), methods in labels.items():
        notice(f"{', '.join(dict.fromkeys(methods))} on {corpus}: {note}")


def _point_onwards(out: Path, stored: list[StoredRun], problems: list[str]) -> None:
    from twinbench.results.tracking.location import Location

    where = "" if out == DEFAULT_OUT else f" --out {shlex.quote(str(out))}"
    notice(f"Results: {out}")
    if len(stored) > MOST_RUNS_FOR_A_QUICK_REPORT:
        notice(f"Report:  make it with `twinbench report{where}` (or `./nox -s report`)")
    else:
        from twinbench.reports.report import refresh_report

        try:
            with progress_bar("refreshing the report", None):
                report = refresh_report(stored, out / "report", problems)
            notice(f"Report:  {report.index}")
            if report.rows:
                notice(f"         It keeps to your last --rows. `twinbench report{where}` shows every row.")
        except UserError as error:  # the results are stored all the same
            notice(f"Report:  not written. {error}")
    location, opening = Location.of(out), f"open it with `twinbench ui{where}` (or `./nox -s ui`)"
    notice(f"MLflow:  {opening if location.database else location}")


def _items(values: list[str] | None) -> list[str]:
    """The items of a repeated option, split at commas, except within a folder's name or a URL."""
    # Path.exists() would raise for a list that is longer than a file's name may be.
    parts = [
        [value] if os.path.exists(value) or scheme_of(value) else value.split(",")  # noqa: PTH110
        for value in values or []
    ]
    return [item.strip() for items in parts for item in items if item.strip()]


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise UserError(f"--seed takes whole numbers, such as 0,1,2, not '{text}'.")
    return int(text)
