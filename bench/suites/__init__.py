"""Suites: declared lists of runs, in the TOML files beside this one or in a user's own."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from twinbench.core import registry
from twinbench.core.errors import UserError, unknown
from twinbench.running.plan import Request
from twinbench.running.requests import with_options, with_seeds, without_repeats

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


class _Block(BaseModel):
    """Each of `methods` on each of `datasets`, with each of `seeds`."""

    model_config = ConfigDict(extra="forbid")
    methods: Annotated[list[str], Field(min_length=1)]
    datasets: Annotated[list[str], Field(min_length=1)]
    split: str | None = None
    seeds: Annotated[list[int], Field(min_length=1)] = [0]
    set: dict[str, Any] = {}


class _Suite(BaseModel):
    model_config = ConfigDict(extra="forbid")
    include: list[str] = []  # built-in suites
    runs: list[_Block] = []


def load_suite(name: str) -> list[Request]:
    path = BUILT_IN.get(name, Path(name).expanduser())
    if not path.is_file():
        raise unknown("suite (a name, or a TOML file):", name, BUILT_IN)
    try:
        suite = _Suite.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}.") from error
    requests = []
    for included in suite.include:
        if included not in BUILT_IN:
            raise unknown(f"suite to include in {path}:", included, BUILT_IN)
        requests += load_suite(included)
    for block in suite.runs:
        methods = [str(path.parent / method) if ".py:" in method else method for method in block.methods]
        datasets = [_dataset(dataset, path.parent) for dataset in block.datasets]
        combined = [Request(method, dataset, block.split) for dataset in datasets for method in methods]
        requests += with_seeds(with_options(combined, block.set), block.seeds)
    if not requests:
        raise UserError(f"{path} declares no runs. Add a [[runs]] block with methods and datasets.")
    return without_repeats(requests)


def _dataset(name: str, suite_folder: Path) -> str | Path:
    """Paths in a suite are relative to its file."""
    is_folder = name not in registry.datasets().entries and (suite_folder / name).is_dir()
    return suite_folder / name if is_folder else name
