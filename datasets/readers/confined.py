"""Running a reader in a process of its own with limited memory, so that no file can end the command.

This module is also that process's program. Only Linux enforces the limit.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pkgutil import resolve_name
from typing import BinaryIO

from twinbench.core.errors import UserError
from twinbench.datasets.readers.input_file import InputFile

# A pool of threads, or Arrow's own allocator, would reserve addresses that count against the limit.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_confined(function: Callable[[BinaryIO], None], source: InputFile, memory: int, advice: str) -> bytes:
    """What a module's `function` prints when it is given the file.

    If it needs more than `memory` bytes, `UserError` is raised, and `advice` ends the sentence that says so.
    """
    target = f"{function.__module__}:{function.__name__}"
    with ExitStack() as stack:
        file = stack.enter_context(source.open())
        if not isinstance(getattr(file, "raw", None), io.FileIO):  # another process can't read it
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.flush()
            file = copy
        finished = subprocess.run(
            [sys.executable, "-P", "-m", __name__, target, str(memory)],
            stdin=file,
            capture_output=True,
            env=os.environ | _FRUGAL | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            check=False,
        )
    if finished.returncode == 0:
        return finished.stdout
    last_words = finished.stderr.decode(errors="replace").strip()
    if finished.returncode > 0 and not any(word in last_words.lower() for word in ("memory", "bad_alloc")):
        raise RuntimeError(last_words.rpartition("\n")[2])
    raise UserError(f"Needs more than the limit of {memory // 2**20} MiB of memory, {advice}")


def _main(target: str, memory: str) -> None:
    import psutil

    function = resolve_name(target)
    with suppress(ImportError, ValueError):  # Windows has no such limits, and a lower one may be in force
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + int(memory),) * 2)
    sys.stdin.buffer.seek(0)
    function(sys.stdin.buffer)


if __name__ == "__main__":
    _main(*sys.argv[1:])
