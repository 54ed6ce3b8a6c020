"""A fitted method's state on disk, in forms whose loading runs no code: JSON, safetensors and skops."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from twinbench.core.contracts import State
from twinbench.core.errors import UserError

VALUES_FILE, ARRAYS_FILE, OBJECTS_FILE = "state.json", "arrays.safetensors", "objects.skops"


def write_state(state: State, folder: Path) -> None:
    """Save it in a folder. What could only be loaded by running code is a UserError."""
    arrays: dict[str, Any] = {}
    objects: dict[str, Any] = {}

    def node(value: Any) -> dict[str, Any]:
        if _is_json(value):
            return {"value": value}
        if type(value) is dict and all(type(key) is str for key in value):
            return {"dict": {key: node(item) for key, item in value.items()}}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[key := str(len(arrays))] = np.asarray(value, order="C")
            return {"array": key}
        objects[key := str(len(objects))] = value
        return {"object": key}

    (folder / VALUES_FILE).write_text(json.dumps(node(state)), encoding="utf-8")
    (folder / ARRAYS_FILE).write_bytes(save(arrays))
    if objects:
        import skops.io

        content = skops.io.dumps(objects)
        if unsafe := _unsafe_types(content):
            raise UserError(
                f"The method's state holds {', '.join(unsafe)}, which can't be loaded without running code. "
                "Give it state() and restore() that use arrays, JSON values or scikit-learn estimators."
            )
        (folder / OBJECTS_FILE).write_bytes(content)


def read_state(folder: Path) -> State:
    """What write_state() saved. Damaged or unsafe files are a UserError."""

    def value(node: dict[str, Any]) -> Any:
        [(kind, content)] = node.items()
        if kind == "dict":
            return {key: value(item) for key, item in content.items()}
        return content if kind == "value" else {"array": arrays, "object": objects}[kind][content]

    try:
        arrays, objects = load_file(folder / ARRAYS_FILE), {}
        if (folder / OBJECTS_FILE).exists():
            import skops.io

            content = (folder / OBJECTS_FILE).read_bytes()
            doubted = skops.io.get_untrusted_types(data=content)
            objects = skops.io.loads(content, trusted=_plain_data_types() if doubted else [])
        state: State = value(json.loads((folder / VALUES_FILE).read_bytes()))
    except Exception as error:  # each of the three libraries has errors of its own
        raise UserError(f"The model in {folder} is damaged or unsafe ({error}). Train it again.") from error
    return state


def _unsafe_types(content: bytes) -> list[str]:
    import skops.io

    doubted = set(skops.io.get_untrusted_types(data=content))
    return sorted(doubted - set(_plain_data_types())) if doubted else []


@cache
def _plain_data_types() -> list[str]:
    """What skops doubts in SciPy's sparse arrays and scikit-learn's trees, which hold only numbers.

    The names are private to those libraries, so skops is asked for them.
    """
    import skops.io
    from scipy import sparse
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.tree import DecisionTreeRegressor

    features, targets = np.eye(2), np.arange(2)
    samples = [
        *(kind(features) for kind in (sparse.csr_array, sparse.csc_array, sparse.coo_array)),
        DecisionTreeRegressor().fit(features, targets),
        HistGradientBoostingRegressor(max_iter=1).fit(features, targets),
    ]
    return list(skops.io.get_untrusted_types(data=skops.io.dumps(samples)))


def _is_json(value: Any) -> bool:
    """Whether JSON gives back the same: not so for a tuple, a set or a NumPy number."""
    if type(value) is list:
        return all(map(_is_json, value))
    if type(value) is dict:
        return all(type(key) is str and _is_json(item) for key, item in value.items())
    return value is None or type(value) in (str, int, float, bool)
