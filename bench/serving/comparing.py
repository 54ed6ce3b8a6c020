"""Comparing two tables in one call."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.registry import MethodReference
from twinbench.serving.answers import Comparison, TableLike
from twinbench.serving.models import load_model, untrained_model
from twinbench.serving.tasks.tables import DEFAULT_METHOD, TableModel


def compare(
    first: TableLike,
    second: TableLike,
    model: str | Path | None = None,
    *,
    method: MethodReference | None = None,
    options: Mapping[str, object] | None = None,
    encoding: str | None = None,
    device: str = "cpu",
    matcher: MethodReference | None = None,
) -> Comparison:
    """Score two tables, and say which columns match, how many rows they share, and how they relate.

    For many pairs, get the model once from `load_model` or `untrained_model`, and call its `compare`.

    Args:
        first: A path, with `#2` or `#Sheet` for one of several tables in a file; a `Table`; or a DataFrame.
        second: The other table, in any of those forms.
        model: The folder of a trained model, which also gives a verdict.
        method: Without `model`, any method that needs no labels: `sketch` by default. With one, the class or
            "FILE.py:Class" that it was trained with, if that is your own.
        options: The options of an untrained method, as for `--set`.
        encoding: The encoding of text files. By default it is guessed where they don't declare it.
        device: cpu, cuda, cuda:N, mps or auto.
        matcher: The column matcher: a name from `twinbench list`, "FILE.py:Class", or the class. By default
            it is `align`.

    Returns:
        The method's score, and the explanation, which is the same for every method.
    """
    if model is None:
        found = untrained_model(device, method=method or DEFAULT_METHOD, options=options)
    elif options:
        raise UserError("A trained model keeps its options. Leave out --set, or train it again with them.")
    else:
        found = TableModel.required(load_model(model, method, device))
    return found.compare(first, second, encoding=encoding, matcher=matcher)
