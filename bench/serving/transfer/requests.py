"""From the folders of saved models to the requests that score them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.registry import DatasetReference, MethodReference
from twinbench.running import grid
from twinbench.running.request import Request
from twinbench.serving.model_folder import read_model_record
from twinbench.serving.models import class_name, load_model
from twinbench.serving.transfer.plan import ModelPlan, option_refusal
from twinbench.tasks import get_task, task_names


def model_requests(
    folders: Sequence[str | Path],
    methods: Sequence[MethodReference],
    datasets: Sequence[DatasetReference],
    options: Mapping[str, object],
    seeds: Sequence[int],
    device: str,
) -> list[Request]:
    """Each model on each dataset that it can serve.

    Args:
        folders: The models' folders.
        methods: The classes of those that were trained with a file of the user's.
        datasets: At least one for each model.
        options: As `--set` or `--sweep` gave them. Any that would need another fit is refused.
        seeds: As `--seed` gave them. Only a model's own is taken.
        device: The device to open the models on.
    """
    steps = {option for task in task_names() for option in get_task(task).step_options}
    if fixed := sorted(options.keys() - steps):
        raise option_refusal(fixed[0])
    named = {class_name(registry.find_method(method).argument): method for method in methods}
    records = {str(folder): read_model_record(Path(folder).expanduser()) for folder in folders}
    if unused := sorted(named.keys() - {class_name(record.method) for record in records.values()}):
        raise UserError(
            f"No --model was trained with '{unused[0]}'. Beside --model, --method only names the file that "
            "a model was trained with. Run other methods with a command of their own."
        )
    requests = []
    for folder, record in records.items():
        if set(seeds) - {record.seed}:
            raise UserError(f"{folder} was trained with seed {record.seed}, and keeps it. Leave out --seed.")
        own = named.get(class_name(record.method))
        model = load_model(folder, own, device)
        planner = partial(ModelPlan, model=model, folder=folder)
        for dataset in datasets:
            requests.append(Request(own or record.method, dataset, seed=record.seed, planner=planner))
    served = grid.combine([request.method for request in requests], datasets)
    return [each for each in requests if replace(each, seed=0, planner=None) in served]
