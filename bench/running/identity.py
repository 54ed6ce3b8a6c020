"""What a method's scores depend on: its code, and the models and files that it reads."""

import hashlib
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from twinbench.core.contracts import Config, Method
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest, file_digest
from twinbench.core.plug_ins import is_built_in, plug_in_of
from twinbench.core.source import read_source, source_digest, source_files

_LONGEST_PATH = 4096
_START_TIME_ERROR = 1.0  # seconds: Linux gives its boot time, and so a process's start, in whole ones
_watchers: list[set[str]] = []


@dataclass(frozen=True)
class Code:
    """The source of a class and its bases, with all that they import from twinbench or their project.

    Attributes:
        digest: Of that source.
        certain: Whether an equal digest proves that the same code runs.
    """

    digest: str
    certain: bool = True

    @property
    def key(self) -> str:
        """The key of stored work. Uncertain code gets one of this process alone, so no other reuses it."""
        return self.digest if self.certain else digest(self.digest, os.getpid(), _process_start())


def code_of(method: type[Method]) -> Code:
    """A method's code as it is now. That of a notebook's class includes the globals that it uses."""
    parts = [_own_code(cls) for cls in method.__mro__ if issubclass(cls, Method)]
    return Code(digest([part.digest for part in parts]), all(part.certain for part in parts))


def declared_inputs(method: type[Method], config: Config) -> dict[str, str]:
    """By name: the digest of each file that an option names, and of what the method's inputs() lists."""
    named = {
        key: path
        for key, value in config.model_dump(mode="json").items()
        if isinstance(value, str) and len(value) < _LONGEST_PATH
        if os.path.isfile(path := Path(os.path.expanduser(value)))  # noqa: PTH111, PTH113  (these never raise)
    }
    inputs = {**named, **(method.inputs(config) or {})}
    return {key: _content(value) if isinstance(value, Path) else str(value) for key, value in inputs.items()}


def declares_inputs(method: type[Method], config: Config) -> bool:
    """Whether code and declared inputs are known to be all that it depends on."""
    # A user's subclass may read more than the inputs() of its built-in base lists.
    declaring = next(cls for cls in method.__mro__ if "inputs" in vars(cls))
    return is_built_in(method) or (not is_built_in(declaring) and method.inputs(config) is not None)


@contextmanager
def watch_files(opened: set[str]) -> Iterator[None]:
    """Add the paths that Python opens for reading meanwhile. What a library opens in C goes unseen."""
    _install_hook()
    _watchers.append(opened)
    try:
        yield
    finally:
        _watchers.pop()


def data_digests(opened: Iterable[str], home: Path) -> dict[str, str]:
    """The digests of the opened files that are data under a plug-in's folder, by their path in it."""
    files = (Path(name).resolve() for name in sorted(opened))
    return {
        file.relative_to(home).as_posix(): file_digest(file)
        for file in files
        if file.is_relative_to(home) and not file.is_relative_to(Path(sys.prefix).resolve())
        if file.suffix not in (".py", ".pyc") and file.is_file()
    }


def _own_code(cls: type[Method]) -> Code:
    if is_built_in(cls):
        return Code(source_digest(cls.__module__))
    if plug_in := plug_in_of(cls.__module__):
        return Code(plug_in.code)
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file and Path(file).is_file() and "<locals>" not in cls.__qualname__:
        return _imported_code(source_files(cls.__module__))
    import cloudpickle

    with suppress(Exception):  # defined in a notebook or a function, perhaps beside an open connection
        return Code(hashlib.sha256(cloudpickle.dumps(cls)).hexdigest())
    return Code(uuid.uuid4().hex, certain=False)


def _imported_code(files: list[Path]) -> Code:
    """The code is uncertain if a file was edited since Python started, which may hold either version."""
    edited = max(file.stat().st_mtime for file in files) > _process_start() + _START_TIME_ERROR
    return Code(digest(sorted(map(read_source, files))), certain=not edited)


def _process_start() -> float:
    return float(psutil.Process().create_time())


def _content(path: Path) -> str:
    if path.is_file():
        return file_digest(path)
    if not path.is_dir():
        raise UserError(f"The method depends on {path}, which doesn't exist. Correct its inputs().")
    files = sorted(file for file in path.rglob("*") if file.is_file())
    return digest([(file.relative_to(path).as_posix(), file_digest(file)) for file in files])


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event == "open":
            path, _, flags = arguments
            if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
                _watchers[-1].add(os.fsdecode(path))

    sys.addaudithook(hook)
