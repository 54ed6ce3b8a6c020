"""What a method's scores depend on: its code, and the models and files that it reads."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from twinbench.core.contracts import Config, Method
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest, file_digest
from twinbench.core.plug_ins import plug_in_of
from twinbench.core.source import source_digest

_LONGEST_PATH = 4096
_watchers: list[set[str]] = []


def code_digest(method: type[Method]) -> str:
    """Of the source of a class and its bases, with all that they import from twinbench or their project."""
    return digest([_own_code(cls) for cls in method.__mro__ if issubclass(cls, Method)])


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


def is_reusable(method: type[Method], config: Config) -> bool:
    """Whether code and declared inputs are known to be all that it depends on."""
    return method.__module__.startswith("twinbench.") or method.inputs(config) is not None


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
    """Of those that are data under a plug-in's folder, by their path in it."""
    files = (Path(name).resolve() for name in sorted(opened))
    return {
        file.relative_to(home).as_posix(): file_digest(file)
        for file in files
        if file.is_relative_to(home) and not file.is_relative_to(Path(sys.prefix).resolve())
        if file.suffix not in (".py", ".pyc") and file.is_file()
    }


def _own_code(cls: type[Method]) -> str:
    if plug_in := plug_in_of(cls.__module__):
        return plug_in.code
    if getattr(sys.modules.get(cls.__module__), "__file__", None) and "<locals>" not in cls.__qualname__:
        return source_digest(cls.__module__)
    import cloudpickle

    return digest(cloudpickle.dumps(cls).hex())  # defined in a notebook or a function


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
