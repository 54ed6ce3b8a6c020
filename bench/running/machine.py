"""The hardware and libraries that a fold runs on, and how much of them it may use."""

import os
import platform
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from twinbench.core.errors import UserError
from twinbench.results.record import Environment

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "tokenizers")
# Libraries read these when they load. The last is for Apple's Accelerate, which threadpoolctl can't reach.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that can change a score."""
    return {name: metadata.version(name) for name in _LIBRARIES}


def usable_cores() -> int:
    """The number of cores that this process may use, within a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def resolve_device(name: str) -> str:
    """The torch device that `--device` names, or a UserError if there is none here."""
    if name == "cpu":
        return name
    import torch

    gpu = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return gpu.type if gpu else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise UserError(f"Unknown device '{name}'. Use cpu, auto, cuda, cuda:N or mps.") from error
    if gpu is None or gpu.type != device.type or (device.index or 0) >= torch.accelerator.device_count():
        raise UserError(f"torch {torch.__version__} finds no device '{name}' here. Use --device cpu or auto.")
    return name


def wait_for(device: str) -> None:
    """A GPU works on after a call returns, so a clock must wait for it."""
    if device != "cpu":
        import torch

        torch.accelerator.synchronize(torch.device(device))


@contextmanager
def repeatable(seed: int, threads: int, device: str = "cpu") -> Iterator[None]:
    """Fix the global seeds, the GPU's algorithms and the threads: each changes a trained model."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002  (for outside methods that use the global generator)
    with ExitStack() as undo:
        # For a library that is first imported inside the block.
        for name in THREAD_VARIABLES:
            undo.callback(_set_variable, name, os.environ.get(name))
            _set_variable(name, str(threads))
        # On a CPU, a method that doesn't use torch mustn't wait for its import.
        torch = sys.modules.get("torch") if device == "cpu" else import_module("torch")
        if torch:
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
            torch.manual_seed(seed)
            if device.startswith("cuda") and not torch.are_deterministic_algorithms_enabled():
                os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                undo.callback(torch.use_deterministic_algorithms, False)
                # An outside method may need an operation that has no such algorithm: torch then warns.
                torch.use_deterministic_algorithms(True, warn_only=True)
        with threadpool_limits(threads):
            yield


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def describe(device: str, threads: int) -> Environment:
    """The software and hardware of this process."""
    if device.startswith("cuda"):
        import torch

        device = f"{device} ({torch.cuda.get_device_name(device)})"
    return Environment(
        twinbench=metadata.version("twinbench"),
        commit=_commit(),
        python=platform.python_version(),
        libraries=library_versions(),
        system=f"{platform.system()} {platform.machine()}",
        processor=_processor(),
        cores=os.cpu_count() or 1,
        memory_gb=round(psutil.virtual_memory().total / 2**30, 1),
        device=device,
        threads=threads,
    )


@cache
def _commit() -> str | None:
    checkout = Path(__file__).parents[2]
    if (checkout / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(
                ["git", "describe", "--always", "--dirty"], cwd=checkout, text=True
            ).strip()
    return None


@cache
def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
