"""The command that answers questions with a pattern model."""

from dataclasses import asdict

import typer

from twinbench.cli.common import Device, Json, print_json, quiet_stdout, say
from twinbench.cli.use import ModelFolder, OwnMethod

app = typer.Typer()


@app.command()
def match(
    question: str, model: ModelFolder, method: OwnMethod = None, device: Device = "cpu", as_json: Json = False
) -> None:
    """Answer a question with its pattern and the nearest known question, or reject it."""
    from twinbench.serving.models import load_model

    with quiet_stdout():
        answer = load_model(model, method, device).match(question)
    if as_json:
        print_json(asdict(answer))
    elif answer.pattern is not None:
        say(f"pattern:  {', '.join(f'{name}: {value}' for name, value in answer.pattern.items())}")
        say(f"nearest:  {answer.nearest}")
        say(f"distance: {answer.distance:.4f}")
    elif answer.distance is None:
        say("rejected: the model finds nothing to go on in this question.")
    else:
        say(f"rejected: the nearest question is at {answer.distance:.4f}, and β is {answer.threshold:.4f}.")
