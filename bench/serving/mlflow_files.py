"""The files that make a saved model an MLflow model too. They are written without importing MLflow."""

import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from twinbench.core.files import atomic_file
from twinbench.serving.model_folder import MLFLOW_FILES, MODEL_FILE, copy_access

_DESCRIPTION_FILE, _ENVIRONMENT_FILE = MLFLOW_FILES
_LOADER = "twinbench.serving.mlflow_model"


@dataclass(frozen=True)
class Signature:
    """What MLflow hands to a model: columns of text, and whole numbers as parameters, with their defaults."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    parameters: Mapping[str, int] = field(default_factory=dict)

    def to_mlflow(self) -> dict[str, str | None]:
        """The signature as an MLmodel file holds it."""
        columns = [
            {"name": name, "type": "string", "required": name in self.required}
            for name in (*self.required, *self.optional)
        ]
        parameters = [
            {"name": name, "type": "long", "default": default, "shape": None}
            for name, default in self.parameters.items()
        ]
        return {"inputs": json.dumps(columns), "params": json.dumps(parameters) if parameters else None}


def write_mlflow_files(folder: Path, signature: Signature | None) -> None:
    """Describe the model in `folder` to MLflow. One without a signature can't be served.

    A description that somebody else wrote stays as it is.
    """
    description = folder / _DESCRIPTION_FILE
    if description.exists() and _LOADER.encode() not in description.read_bytes():
        return
    if signature is None:
        for name in MLFLOW_FILES:
            (folder / name).unlink(missing_ok=True)
        return
    python = platform.python_version()
    flavor = {"loader_module": _LOADER, "python_version": python, "env": {"virtualenv": _ENVIRONMENT_FILE}}
    contents = {
        _ENVIRONMENT_FILE: {"python": python, "build_dependencies": ["pip"], "dependencies": _requirements()},
        _DESCRIPTION_FILE: {"flavors": {"python_function": flavor}, "signature": signature.to_mlflow()},
    }
    for name, content in contents.items():
        with atomic_file(folder / name) as draft:
            draft.write_text(json.dumps(content, indent=2), encoding="utf-8")  # JSON is YAML too
            copy_access(folder / MODEL_FILE, draft)


def _requirements() -> list[str]:
    """A requirement for where this twinbench was installed from, since the name on PyPI isn't ours."""
    origin = json.loads(metadata.distribution("twinbench").read_text("direct_url.json") or "{}")
    if repository := origin.get("vcs_info"):
        return [f"twinbench @ {repository['vcs']}+{origin['url']}@{repository['commit_id']}"]
    return [f"twinbench @ {origin['url']}"] if origin else []
