"""Stored runs as the files of published records."""

from pathlib import PurePath

import numpy as np

from twinbench.core.record import GroupCounts, Record
from twinbench.reports.tables.wording import slug
from twinbench.results.record import Result
from twinbench.tasks import get_task


def row_identity(result: Result) -> tuple[str, str, str]:
    """What the records of one published row share: the corpus, the split, and the method with options."""
    return result.dataset.name, result.split, result.method.full_name


def record_name(result: Result) -> str:
    """A record's path within a folder of records."""
    dataset, split, label = row_identity(result)
    return f"{dataset}/{split}-{slug(label)}-seed{result.seed}.json"


def for_publishing(result: Result, origin: str | None = None) -> Result:
    """A copy without the learning curves, which no report reads, and without its files' folders."""
    if result.dataset.perturbation:
        result = _for_robustness(result)
    return result.model_copy(
        update={
            "method": result.method.model_copy(update={"origin": origin}),
            "arguments": [
                PurePath(word).name if PurePath(word).is_absolute() else word for word in result.arguments
            ],
            "folds": [fold.model_copy(update={"history": []}) for fold in result.folds],
        }
    )


def _for_robustness(result: Result) -> Result:
    """Keep only what a drop needs: the main metric's counts. Hundreds of perturbed records ship."""
    summary = result.method.description.partition("\n\n")[0]
    return result.model_copy(
        update={
            "method": result.method.model_copy(update={"description": summary}),
            "groups": _counts_of_main_metric(result),
            "curves": result.curves.model_copy(update={name: _ends(each) for name, each in result.curves}),
            "breakdowns": {},
        }
    )


def _counts_of_main_metric(result: Result) -> GroupCounts:
    """A result's counts by group, reduced to those that its main metric is worked out from."""
    task, main, groups = get_task(result.task), result.track.main_metric, result.groups

    def suffice(names: list[str]) -> bool:
        try:
            return main in task.metrics_from_counts({name: np.ones(1) for name in names})
        except KeyError:
            return False

    kept = list(groups.counts)
    for name in reversed(groups.counts):
        if suffice(others := [each for each in kept if each != name]):
            kept = others
    shifts = groups.threshold_shifts
    return groups.model_copy(
        update={
            "counts": {name: groups.counts[name] for name in kept},
            "threshold_shifts": shifts and {name: shifts[name] for name in shifts if name == main},
        }
    )


def _ends(curve: Record | None) -> Record | None:
    """Keep only a curve's first and last points. A record whose curves have fewer can't be read."""
    return curve and curve.model_copy(update={name: values[:1] + values[1:][-1:] for name, values in curve})


def record_text(result: Result) -> str:
    """The text of a record's file."""
    return result.model_dump_json() + "\n"
