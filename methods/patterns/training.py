"""The epoch loop of the pattern networks: it saves each epoch, and resumes to the very same weights."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file
from twinbench.core.hashing import digest
from twinbench.core.progress import notice
from twinbench.methods.patterns.encoding import random_stream

CHECKPOINT_FORMAT = 2
CHECKPOINT_FILE = "last-epoch.safetensors"

Optimisers: TypeAlias = Sequence[torch.optim.Optimizer]
History: TypeAlias = list[dict[str, float]]


def torch_stream(random: np.random.Generator, device: str = "cpu") -> torch.Generator:
    """A generator for one fit. torch's global one would be shared with fits in other threads."""
    return torch.Generator(device).manual_seed(int(random.integers(2**62)))


def train_epochs(
    network: nn.Module,
    optimisers: Optimisers,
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
    history = _resume(path, identity, network, optimisers) if path and path.exists() else []
    for epoch in range(epochs):
        if epoch == len(history):
            with _without_denormals():
                loss = run_epoch(epoch, random_stream(context.seed, "epoch", epoch))
            if not np.isfinite(loss):
                raise UserError(f"Training diverged in epoch {epoch + 1}. Set a lower learning_rate.")
            history.append({"loss": loss})
            if path:
                _save(path, identity, network, optimisers, history)
        context.on_epoch(epoch + 1, epochs, history[epoch])


def weights_of(network: nn.Module) -> dict[str, Floats]:
    """The network's weights by name, in float32."""
    return {name: value.float().cpu().numpy() for name, value in network.state_dict().items()}


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Gradients that fade through a recurrence become denormal numbers, on which a CPU is very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _save(path: Path, identity: str, network: nn.Module, optimisers: Optimisers, history: History) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for parameter, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}.{parameter}/{name}": value for name, value in moments.items()}
    # Copies, because on a GPU an LSTM's weights share one block of memory, which safetensors refuses.
    copies = {name: value.to("cpu", copy=True).contiguous() for name, value in tensors.items()}
    notes = {"format": str(CHECKPOINT_FORMAT), "identity": identity, "history": json.dumps(history)}
    with atomic_file(path) as draft:
        draft.write_bytes(save(copies, notes))


def _resume(path: Path, identity: str, network: nn.Module, optimisers: Optimisers) -> History:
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
    for number, optimiser in enumerate(optimisers):
        moments = {
            int(key.partition(".")[2]): values
            for key, values in parts.items()
            if key.startswith(f"{number}.")
        }
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    history: History = json.loads(notes["history"])
    return history
