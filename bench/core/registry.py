"""Methods and datasets by name: built in, from entry points, or from the user's own files."""

from __future__ import annotations

import importlib.util
import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module, metadata
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from twinbench.core.entry import Entry
from twinbench.core.errors import UserError, unknown
from twinbench.core.hashing import digest

if TYPE_CHECKING:
    from twinbench.core.contracts import Dataset, Method

MethodReference: TypeAlias = "str | type[Method]"
DatasetReference: TypeAlias = "str | Path | Dataset"
PLUG_IN = "plug-in"  # stands for the task, which only importing the plug-in would tell


class Registry:
    def __init__(self, kind: str, entries: Iterable[Entry]) -> None:
        self.kind = kind
        self.entries: dict[str, Entry] = {}
        for entry in entries:
            if entry.name in self.entries:
                raise UserError(
                    f"Two {kind}s are named '{entry.name}': {self.entries[entry.name].target} and "
                    f"{entry.target}. Rename or uninstall one."
                )
            self.entries[entry.name] = entry

    def load(self, name: str) -> Any:
        if name not in self.entries:
            raise unknown(self.kind, name, self.entries)
        return resolve_name(self.entries[name].target)


def _registry(kind: str) -> Registry:
    group = f"twinbench.{kind}s"
    plug_ins = [
        Entry(point.name, PLUG_IN, point.value, f"From {point.dist.name if point.dist else point.value}")
        for point in metadata.entry_points(group=group)
    ]
    return Registry(kind, [*import_module(group).ENTRIES, *plug_ins])


def methods() -> Registry:
    return _registry("method")


def datasets() -> Registry:
    return _registry("dataset")


@dataclass(frozen=True)
class FoundMethod:
    name: str
    argument: str  # what `--method` takes to find it again
    cls: type[Method]


@dataclass(frozen=True)
class FoundDataset:
    name: str
    argument: str
    adapter: Dataset


def find_method(reference: MethodReference) -> FoundMethod:
    if not isinstance(reference, str):
        file = Path(getattr(sys.modules[reference.__module__], "__file__", None) or "FILE.py")
        found = FoundMethod(reference.__name__, f"{file.name}:{reference.__name__}", reference)
    elif ".py:" in reference or reference.endswith(".py"):
        found = _method_in_file(reference)
    else:
        found = FoundMethod(reference, reference, methods().load(reference))
    if not (inspect.isclass(found.cls) and hasattr(found.cls, "create") and hasattr(found.cls, "task")):
        raise UserError(
            f"'{found.name}' must be a subclass of twinbench.TableMethod or twinbench.PatternMethod."
        )
    if inspect.isabstract(found.cls):
        raise UserError(
            f"'{found.name}' must define {' and '.join(sorted(found.cls.__abstractmethods__))}()."
        )
    return found


def find_dataset(reference: DatasetReference) -> FoundDataset:
    """A registered name wins over a folder of that name: write ./NAME for the folder."""
    if not isinstance(reference, str | Path):
        return FoundDataset(type(reference).__name__, type(reference).__name__, reference)
    registry, folder = datasets(), Path(reference).expanduser()
    if isinstance(reference, str) and (
        reference in registry.entries or not (folder.exists() or "/" in reference)
    ):
        return FoundDataset(reference, reference, registry.load(reference)())
    if not folder.is_dir():
        raise UserError(
            f"{reference} is not a folder. A dataset is a name from `twinbench list`, or a folder."
        )
    adapter = resolve_name("twinbench.datasets.folder:FolderDataset")(folder)
    argument = f"./{reference}" if str(reference) in registry.entries else str(reference)
    return FoundDataset(folder.resolve().name, argument, adapter)


def _method_in_file(reference: str) -> FoundMethod:
    if reference.endswith(".py"):
        raise UserError(f"Name the class too: --method {reference}:ClassName.")
    file, _, name = reference.rpartition(":")
    module = _import_file(Path(file).expanduser())
    if not hasattr(module, name):
        own = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise unknown(f"class in {file}", name, own)
    return FoundMethod(f"{Path(file).name}:{name}", reference, getattr(module, name))


def _import_file(file: Path) -> ModuleType:
    import cloudpickle

    if not file.is_file():
        raise UserError(f"There is no file {file}. Check the path in --method.")
    file = file.resolve()
    name = f"twinbench_plug_in_{digest(str(file), file.read_bytes().hex())[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None  # true of every .py file
        sys.path.append(str(file.parent))
        before = set(sys.modules)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # From the source, never from bytecode: a quick edit can leave that looking current.
            exec(compile(file.read_bytes(), file, "exec"), vars(sys.modules[name]))
        except Exception as error:
            del sys.modules[name]
            raise UserError(f"{file} can't be imported: {type(error).__name__}: {error}") from error
        # Workers can't import the file or its neighbours, so their code travels with each job.
        for imported in set(sys.modules) - before:
            source = Path(getattr(sys.modules[imported], "__file__", None) or "")
            if (
                source.is_relative_to(file.parent / imported.partition(".")[0])
                or source.parent == file.parent
            ):
                cloudpickle.register_pickle_by_value(sys.modules[imported])
    return sys.modules[name]
