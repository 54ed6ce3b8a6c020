"""The command that says how two tables relate."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from twinbench.cli.common import Assignments, Device, Encoding, Json, print_json, quiet_stdout, say
from twinbench.cli.use_options import AnyMethod, MatcherOption, OptionalModel, TableFile
from twinbench.core.problems import one_line

if TYPE_CHECKING:
    from twinbench.serving.relations.explanation import Explanation

app = typer.Typer()


@app.command()
def compare(
    first: TableFile,
    second: TableFile,
    model: OptionalModel = None,
    method: AnyMethod = None,
    matcher: MatcherOption = None,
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
            first,
            second,
            model,
            method=method,
            options=options,
            encoding=encoding,
            device=device,
            matcher=matcher,
        )
    if as_json:
        print_json(asdict(result))
        return
    if result.threshold is None:
        say(f"{result.score:.4f} (by {model or method or DEFAULT_METHOD}, which has no threshold)")
    else:
        verdict = "similar" if result.similar else "dissimilar"
        say(f"{result.score:.4f} {verdict} (threshold {result.threshold:.4f})")
    say_explanation(result, "")
    for join in result.joins:
        say(f"joins: {join.summary()}")


def say_explanation(explanation: Explanation, indent: str) -> None:
    """Print the relation, what differs, and the matching columns in line."""
    from rich.cells import cell_len, set_cell_size

    say(f"{indent}{explanation.summary()}")
    for difference in explanation.differences:
        say(f"{indent}  - {difference.text}")
    names = [one_line(match.left) for match in explanation.columns]
    width = min(max(map(cell_len, names), default=0), 40)
    for name, match in zip(names, explanation.columns, strict=True):
        say(f"{indent}  {match.score:.2f}  {set_cell_size(name, max(width, cell_len(name)))} = {match.right}")
