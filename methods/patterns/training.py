"""The epoch loop of the pattern networks: it saves each epoch, and resumes to the very same weights."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context, State
from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file
from twinbench.core.hashing import digest
from twinbench.core.progress import notice

CHECKPOINT_FORMAT = 1
CHECKPOINT_FILE = "last-epoch.safetensors"

History: TypeAlias = list[dict[str, float]]
Network = TypeVar("Network", bound=nn.Module)


def random_stream(seed: int, *purpose: object) -> np.random.Generator:
    """Random numbers that depend on the seed and their purpose, and on nothing drawn before."""
    return np.random.default_rng(int(digest(seed, *purpose), 16))


def torch_stream(random: np.random.Generator, device: str = "cpu") -> torch.Generator:
    """Not torch's global generator, which fits in other threads would share."""
    return torch.Generator(device).manual_seed(int(random.integers(2**62)))


def train_epochs(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    run_epoch: Callable[[int, np.random.Generator], float],
    epochs: int,
    context: Context,
    inputs: object,
) -> None:
    """Call `run_epoch(number from 0, random)`, which returns its loss, for each epoch not yet saved.

    `inputs` is whatever decides the fit, beside the seed. Only a checkpoint of the same fit is resumed.
    """
    path = context.checkpoint_dir / CHECKPOINT_FILE if context.checkpoint_dir else None
    identity = digest(CHECKPOINT_FORMAT, context.seed, inputs)
    history = _resume(path, identity, network, optimiser) if path and path.exists() else []
    for epoch in range(epochs):
        if epoch == len(history):
            with _without_denormals():
                loss = run_epoch(epoch, random_stream(context.seed, "epoch", epoch))
            if not np.isfinite(loss):
                raise UserError(f"Training diverged in epoch {epoch + 1}. Set a lower learning_rate.")
            history.append({"loss": loss})
            if path:
                _save(path, identity, network, optimiser, history)
        context.on_epoch(epoch + 1, epochs, history[epoch])


def for_matching(network: Network, context: Context) -> Network:
    """The network in float64, where what else is in a batch changes no digit that a result keeps."""
    has_float64 = torch.device(context.device).type != "mps"
    return network.to(context.device if has_float64 else "cpu").double().eval()


def weights_of(network: nn.Module) -> dict[str, Floats]:
    return {name: value.float().cpu().numpy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: State) -> None:
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Gradients that fade through a recurrence become denormal numbers, on which a CPU is very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _save(
    path: Path, identity: str, network: nn.Module, optimiser: torch.optim.Optimizer, history: History
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for parameter, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{parameter}/{name}": value for name, value in moments.items()}
    # Copies, because on a GPU an LSTM's weights share one block of memory, which safetensors refuses.
    copies = {name: value.to("cpu", copy=True).contiguous() for name, value in tensors.items()}
    notes = {"format": str(CHECKPOINT_FORMAT), "identity": identity, "history": json.dumps(history)}
    with atomic_file(path) as draft:
        draft.write_bytes(save(copies, notes))


def _resume(path: Path, identity: str, network: nn.Module, optimiser: torch.optim.Optimizer) -> History:
    parts: dict[str, dict[str, torch.Tensor]] = {}
    try:
        with safe_open(path, framework="pt") as file:
            notes = file.metadata() or {}
            if notes.get("identity") != identity:
                return []
            for key in file.keys():  # noqa: SIM118
                owner, _, name = key.partition("/")
                parts.setdefault(owner, {})[name] = file.get_tensor(key).clone()
    except SafetensorError:
        notice(f"The checkpoint {path} is damaged. Training starts again.")
        return []
    network.load_state_dict(parts.pop("network"))
    moments = {int(parameter): values for parameter, values in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    history: History = json.loads(notes["history"])
    return history
