"""From lists of methods, datasets, options and seeds to single requests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, config_class, require_known
from twinbench.core.registry import DatasetReference, FoundMethod, MethodReference
from twinbench.running.plan import Request, require_same_task
from twinbench.tasks import get_task

MAX_SEED = 2**32 - 1


def combine(
    methods: Sequence[MethodReference], datasets: Sequence[DatasetReference], split: str | None
) -> list[Request]:
    """Each method on each dataset of its task. A mistake in a name is found here, before any work."""
    found = [registry.find_method(method) for method in methods]
    tasks = [_task_of(dataset) for dataset in datasets]
    for method in found:
        if method.cls.task not in tasks:
            require_same_task(method, str(datasets[0]), tasks[0])
    for dataset, task in zip(datasets, tasks, strict=True):
        if all(method.cls.task != task for method in found):
            require_same_task(found[0], str(dataset), task)
    return [
        Request(reference, dataset, split)
        for dataset, task in zip(datasets, tasks, strict=True)
        for reference, method in zip(methods, found, strict=True)
        if method.cls.task == task
    ]


def with_options(requests: Sequence[Request], options: Mapping[str, object]) -> list[Request]:
    """Give each option to the methods that have it. One that none has is a mistake."""
    if not options:
        return list(requests)
    updated, known, names = [], set(), set()
    for request in requests:
        own: dict[str, object] = {}
        try:
            method = registry.find_method(request.method)
        except UserError:
            pass  # fails in its turn, without stopping the others
        else:
            own = _own_options(method, options)
            known |= option_names(method)
            names.add(method.name)
        updated.append(replace(request, options={**request.options, **own}))
    if names:
        require_known(options, known, ", ".join(sorted(names)))
    return updated


def with_seeds(requests: Sequence[Request], seeds: Sequence[int]) -> list[Request]:
    if not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise UserError(f"A seed is a whole number from 0 to {MAX_SEED}.")
    return without_repeats([replace(request, seed=seed) for request in requests for seed in seeds])


def without_repeats(requests: Sequence[Request]) -> list[Request]:
    return [request for place, request in enumerate(requests) if request not in requests[:place]]


def option_names(method: FoundMethod) -> set[str]:
    return {*config_class(method.cls).model_fields, *get_task(method.cls.task).options.model_fields}


def _own_options(method: FoundMethod, options: Mapping[str, object]) -> dict[str, object]:
    for config in (config_class(method.cls), get_task(method.cls.task).options):
        build_config(config, options)
    return {key: value for key, value in options.items() if key in option_names(method)}


def _task_of(dataset: DatasetReference) -> str:
    """Without a download, where the registry knows."""
    entry = registry.datasets().entries.get(dataset) if isinstance(dataset, str) else None
    if entry and entry.task != registry.PLUG_IN:
        return entry.task
    return registry.find_dataset(dataset).adapter.load().task
