"""Suites: declared lists of runs, in the TOML files beside this one or in a user's own."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from twinbench.core import registry
from twinbench.core.errors import UserError, first_fault, unknown
from twinbench.core.perturbations import perturbed_name, split_name
from twinbench.running.grid import with_label, with_options, with_perturbations, with_seeds, without_repeats
from twinbench.running.request import Request

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


class _Block(BaseModel):
    """Each of `methods` on each of `datasets`, with each of `seeds`."""

    model_config = ConfigDict(extra="forbid")
    methods: Annotated[list[str], Field(min_length=1)]
    datasets: Annotated[list[str], Field(min_length=1)]
    split: str | None = None
    perturb: list[str] = []
    seeds: Annotated[list[int], Field(min_length=1)] = [0]
    set: dict[str, Any] = {}
    sweep: dict[str, list[Any]] = {}
    label: str | None = None


class _Suite(BaseModel):
    model_config = ConfigDict(extra="forbid")
    include: list[str] = []  # built-in suites
    runs: list[_Block] = []


def load_suite(name: str) -> list[Request]:
    """The runs of a built-in suite or of a TOML file, each once."""
    path = BUILT_IN.get(name, Path(name).expanduser())
    if not path.is_file():
        raise unknown("suite (a name, or a TOML file):", name, BUILT_IN)
    try:
        suite = _Suite.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise UserError(f"{path}: {first_fault(error)}.") from error
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}.") from error
    requests = []
    for included in suite.include:
        if included not in BUILT_IN:
            raise unknown(f"suite to include in {path}:", included, BUILT_IN)
        requests += load_suite(included)
    for block in suite.runs:
        methods = [_method(method, path.parent) for method in block.methods]
        datasets = [_dataset(dataset, path.parent) for dataset in block.datasets]
        combined = [Request(method, dataset, block.split) for dataset in datasets for method in methods]
        combined = with_perturbations(combined, block.perturb)
        requests += with_seeds(_with_block_options(with_label(combined, block.label), block), block.seeds)
    if not requests:
        raise UserError(f"{path} declares no runs. Add a [[runs]] block with methods and datasets.")
    return without_repeats(requests)


def _with_block_options(requests: list[Request], block: _Block) -> list[Request]:
    """A list under `set` is a sweep too, unless it is the one value of an option that takes a list."""
    try:
        return with_options(requests, block.set, block.sweep)
    except UserError:
        lists = {key: value for key, value in block.set.items() if isinstance(value, list)}
        if not lists:
            raise
    single = {key: value for key, value in block.set.items() if key not in lists}
    return with_options(requests, single, block.sweep | lists)


def _method(name: str, suite_folder: Path) -> str:
    """The path of a method's file is relative to the suite's."""
    return str(suite_folder / Path(name).expanduser()) if ".py:" in name else name


def _dataset(name: str, suite_folder: Path) -> str | Path:
    """The path of a dataset's folder is relative to the suite's file. It may end in a perturbation."""
    unperturbed, perturbation = split_name(name)
    if name not in registry.datasets().entries and (suite_folder / name).exists():
        return suite_folder / name
    if perturbation and isinstance(folder := _dataset(unperturbed, suite_folder), Path):
        # A leading ./ keeps a folder apart from a corpus of the same name.
        return perturbed_name(str(folder) if folder.is_absolute() else f"./{folder}", perturbation)
    return name
