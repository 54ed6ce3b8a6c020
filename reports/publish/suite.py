"""Compares the maintainers' records with the suite that should make them."""

from collections.abc import Iterable
from typing import NamedTuple

from twinbench.core import registry
from twinbench.core.options import build_config, changed_options, config_class
from twinbench.core.perturbations import perturbed_name
from twinbench.reports.published import PublishedRun
from twinbench.results.record import Result
from twinbench.running.request import Request
from twinbench.tasks import get_task

SUITE = "full"


class RunKey(NamedTuple):
    """What a request has in common with the record that it makes, if the request names its split."""

    dataset: str
    split: str | None
    method: str
    options: str
    seed: int

    @classmethod
    def of_request(cls, request: Request) -> "RunKey":
        """The key of a request for a built-in method on a built-in corpus. No corpus is loaded."""
        method, corpus = registry.find_method(request.method), str(request.dataset)
        task = get_task(registry.datasets().entries[corpus].task)
        changed: dict[str, object] = {}
        for config in (config_class(method.cls), task.options_for(method.cls)):
            changed |= changed_options(build_config(config, request.options))
        dataset = perturbed_name(corpus, request.perturbation)
        return cls(dataset, request.split, method.name, repr(sorted(changed.items())), request.seed)

    @classmethod
    def of_result(cls, result: Result) -> "RunKey":
        """The key of a record."""
        options = repr(sorted(result.method.changed.items()))
        return cls(result.dataset.name, result.split, result.method.name, options, result.seed)


def maintainers_runs(runs: Iterable[PublishedRun]) -> list[PublishedRun]:
    """The runs that the suite should make: all but quoted rankings and submissions."""
    return [run for run in runs if run.result.source == "run" and not run.card]


def outside_suite(runs: Iterable[PublishedRun], requests: Iterable[Request]) -> list[PublishedRun]:
    """The maintainers' runs that none of these requests makes. One that names no split stands for any."""
    wanted = set(map(RunKey.of_request, requests))
    keyed = ((run, RunKey.of_result(run.result)) for run in maintainers_runs(runs))
    return [run for run, key in keyed if wanted.isdisjoint((key, key._replace(split=None)))]
