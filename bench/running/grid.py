"""From lists of methods, datasets, options and seeds to single requests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import prod
from numbers import Integral

from twinbench.core import registry
from twinbench.core.contracts import Config
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, config_class, require_known
from twinbench.core.perturbations import PERTURBATIONS, perturbation_names
from twinbench.core.progress import notice
from twinbench.core.registry import DatasetReference, FoundMethod, MethodReference
from twinbench.core.urls import without_secrets
from twinbench.running.corpora import without_perturbation
from twinbench.running.plan import require_served
from twinbench.running.request import Request
from twinbench.tasks import get_task, task_names

MAX_SEED = 2**32 - 1
MOST_GRID_POINTS = 1000


def combine(methods: Sequence[MethodReference], datasets: Sequence[DatasetReference]) -> list[Request]:
    """Each method on each dataset that it can serve. A mistake in a name is found here, before any work."""
    found = [registry.find_method(method) for method in methods]
    tasks = [get_task(_task_of(dataset)) for dataset in datasets]
    for method in found:
        if not any(task.serves(method.cls) for task in tasks):
            require_served(method, without_secrets(str(datasets[0])), tasks[0])
    for dataset, task in zip(datasets, tasks, strict=True):
        if not any(task.serves(method.cls) for method in found):
            require_served(found[0], without_secrets(str(dataset)), task)
    return [
        Request(reference, dataset)
        for dataset, task in zip(datasets, tasks, strict=True)
        for reference, method in zip(methods, found, strict=True)
        if task.serves(method.cls)
    ]


def with_options(
    requests: Sequence[Request],
    options: Mapping[str, object],
    sweep: Mapping[str, Sequence[object]] | None = None,
) -> list[Request]:
    """Give each option, and each combination of the swept ones, to the methods that have them.

    An option that no method has is a mistake.
    """
    sweep = sweep or {}
    if not options and not sweep:
        return list(requests)
    if both := sorted(options.keys() & sweep.keys()):
        raise UserError(f"'{both[0]}' is both set and swept. Give it once.")
    if not 0 < prod(map(len, sweep.values())) <= MOST_GRID_POINTS:
        raise UserError(
            f"A sweep needs a value for each option, and at most {MOST_GRID_POINTS} points in all."
        )
    updated, known, names = [], set(), set()
    for request in requests:
        method = None
        with suppress(UserError):  # fails in its turn, without stopping the others
            method = registry.find_method(request.method)
        if method is None:
            updated.append(request)
        else:
            updated += _grid(request, method, options, sweep)
            known |= option_names(method)
            names.add(method.name)
    if names:
        require_known([*options, *sweep], known, ", ".join(sorted(names)))
    return updated


def with_seeds(requests: Sequence[Request], seeds: Sequence[int]) -> list[Request]:
    """Each request with each seed."""
    if not all(isinstance(seed, Integral) and 0 <= seed <= MAX_SEED for seed in seeds):
        raise UserError(f"A seed is a whole number from 0 to {MAX_SEED}.")
    return without_repeats([replace(request, seed=int(seed)) for request in requests for seed in seeds])


def with_perturbations(requests: Sequence[Request], asked: Sequence[str]) -> list[Request]:
    """Each request under each perturbation that its task can take. With none, they stay as they are.

    One that was asked for by name, and that no dataset can take, is a mistake.
    """
    if not asked:
        return list(requests)
    names = perturbation_names(asked)
    datasets = {id(request.dataset): request.dataset for request in requests}
    tasks = {key: get_task(_task_of(dataset)) for key, dataset in datasets.items()}
    perturbed, refusals = [], {}
    for name in names:
        refusals[name] = {
            key: f"'{without_secrets(str(datasets[key]))}' can't take {name}: {reason}."
            for key, task in tasks.items()
            if (reason := task.perturbation_refusal(PERTURBATIONS[name]))
        }
        taking = [request for request in requests if id(request.dataset) not in refusals[name]]
        perturbed += [replace(request, perturbation=name) for request in taking]
    for name in [name for name in names if name in asked or not perturbed]:
        for refusal in dict.fromkeys(refusals[name].values()):
            if len(refusals[name]) == len(datasets):
                raise UserError(f"{refusal} Leave it out of --perturb.")
            notice(f"{refusal} It is skipped.")
    return perturbed


def with_unperturbed(requests: Sequence[Request]) -> list[Request]:
    """The requests, and after them the runs on unchanged tables that their drops are measured from."""
    return without_repeats([*requests, *(replace(each, perturbation=None) for each in requests)])


def with_label(requests: Sequence[Request], label: str | None) -> list[Request]:
    """Name the rows of one method."""
    if label is None:
        return list(requests)
    if not label.strip() or not label.isprintable():
        raise UserError("--label takes a name on one line.")
    if any(request.method != requests[0].method for request in requests):
        raise UserError("--label names one method's row. Run each method with a command of its own.")
    return [replace(request, label=label.strip()) for request in requests]


def without_repeats(requests: Sequence[Request]) -> list[Request]:
    """The distinct requests, in the order in which they first appear."""
    distinct: list[Request] = []
    # A request can't be hashed because of its options, so requests are grouped by some fields that can.
    alike: dict[object, list[Request]] = defaultdict(list)
    for request in requests:
        earlier = alike[request.method, request.perturbation, request.seed]
        if request not in earlier:
            earlier.append(request)
            distinct.append(request)
    return distinct


def option_classes(method: FoundMethod) -> list[type[Config]]:
    """The method's own options, and those of each task that it serves."""
    tasks = [task for task in map(get_task, task_names()) if task.serves(method.cls)]
    return [config_class(method.cls), *(task.options_for(method.cls) for task in tasks)]


def option_names(method: FoundMethod) -> set[str]:
    """The names of all the options that `--set` takes for this method."""
    return {name for config in option_classes(method) for name in config.model_fields}


def _grid(
    request: Request,
    method: FoundMethod,
    options: Mapping[str, object],
    sweep: Mapping[str, Sequence[object]],
) -> Iterator[Request]:
    names = option_names(method)
    fixed = {key: value for key, value in options.items() if key in names}
    swept = sorted(names & sweep.keys())
    marked = tuple(sorted({*request.swept, *swept} - fixed.keys()))
    for point in product(*(sweep[key] for key in swept)):
        own = {**request.options, **fixed, **dict(zip(swept, point, strict=True))}
        for config in option_classes(method):
            build_config(config, own)
        yield replace(request, options=own, swept=marked)


def _task_of(dataset: DatasetReference) -> str:
    """The name of a dataset's task. It is loaded only if neither the registry nor its adapter says."""
    dataset, _ = without_perturbation(dataset)
    entry = registry.datasets().entries.get(dataset) if isinstance(dataset, str) else None
    if entry and entry.task != registry.PLUG_IN:
        return entry.task
    adapter = registry.find_dataset(dataset).adapter
    return getattr(adapter, "task", None) or adapter.load().task
