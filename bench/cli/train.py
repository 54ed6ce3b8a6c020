"""The command that fits a method and saves it."""

from __future__ import annotations

from typing import Annotated

import typer

from twinbench.cli.common import Assignments, Dataset, Device, Encoding, Threads, say
from twinbench.cli.use_options import ModelFolder

app = typer.Typer()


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
