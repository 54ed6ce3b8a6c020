"""Methods and datasets by name: built in, from entry points, or from the user's own files."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module, metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias

from twinbench.core.entry import RegistryEntry
from twinbench.core.errors import UserError, unknown
from twinbench.core.urls import scheme_of, without_secrets

if TYPE_CHECKING:
    from twinbench.core.contracts import Dataset, Method

MethodReference: TypeAlias = "str | type[Method]"
DatasetReference: TypeAlias = "str | Path | Dataset"
PLUG_IN = "plug-in"  # stands for the task, which only importing the plug-in would tell


class Registry:
    """Entries by name. It imports one only when asked for it, and refuses a duplicate name."""

    def __init__(self, kind: str, entries: Iterable[RegistryEntry]) -> None:
        self.kind = kind
        self.entries: dict[str, RegistryEntry] = {}
        for entry in entries:
            if entry.name in self.entries:
                raise UserError(
                    f"Two {kind}s are named '{entry.name}': {self.entries[entry.name].target} and "
                    f"{entry.target}. Rename or uninstall one."
                )
            self.entries[entry.name] = entry

    def load(self, name: str) -> Any:
        """The class of a name. A UserError suggests the nearest to one that is unknown."""
        if name not in self.entries:
            raise unknown(self.kind, name, self.entries)
        return resolve_name(self.entries[name].target)


@lru_cache(maxsize=1)
def _entry_points(search_path: tuple[str, ...]) -> metadata.EntryPoints:
    """Reading every installed package's takes tens of milliseconds."""
    return metadata.entry_points()  # type: ignore[return-value]


def _registry(kind: str) -> Registry:
    group = f"twinbench.{kind}s"
    plug_ins = [
        RegistryEntry(
            point.name, PLUG_IN, point.value, f"From {point.dist.name if point.dist else point.value}"
        )
        for point in _entry_points(tuple(sys.path)).select(group=group)
    ]
    return Registry(kind, [*import_module(group).ENTRIES, *plug_ins])


def methods() -> Registry:
    """The built-in methods, and those of the entry point group `twinbench.methods`."""
    return _registry("method")


def datasets() -> Registry:
    """The built-in datasets, and those of the entry point group `twinbench.datasets`."""
    return _registry("dataset")


@dataclass(frozen=True)
class FoundMethod:
    """A method's class, with its names."""

    name: str
    argument: str  # what `--method` takes to find it again
    cls: type[Method]
    file: Path | None = None  # of one that isn't registered, where it has one


@dataclass(frozen=True)
class FoundDataset:
    """A dataset's adapter, with its names."""

    name: str
    argument: str
    adapter: Dataset


def find_method(reference: MethodReference) -> FoundMethod:
    """By registered name, as `FILE.py:Class`, or as the class itself. It must be complete."""
    if not isinstance(reference, str):
        name = getattr(reference, "__name__", type(reference).__name__)
        file = getattr(sys.modules[reference.__module__], "__file__", None)
        path = Path(file) if file else None
        found = FoundMethod(name, f"{path.name if path else 'FILE.py'}:{name}", reference, path)
    elif ".py:" in reference or reference.endswith(".py"):
        found = _method_in_file(reference)
    else:
        found = FoundMethod(reference, reference, methods().load(reference))
    if not (inspect.isclass(found.cls) and hasattr(found.cls, "create") and hasattr(found.cls, "task")):
        raise UserError(
            f"'{found.name}' must be a subclass of twinbench.TableMethod, ColumnMatcher, Retriever or "
            "PatternMethod."
        )
    if inspect.isabstract(found.cls):
        missing = " and ".join(f"{name}()" for name in sorted(found.cls.__abstractmethods__))
        raise UserError(f"'{found.name}' must define {missing}.")
    return found


def find_dataset(reference: DatasetReference, encoding: str | None = None) -> FoundDataset:
    """A registered name wins over a folder of that name: write ./NAME for the folder."""
    if not isinstance(reference, str | Path):
        return FoundDataset(type(reference).__name__, type(reference).__name__, reference)
    registry, folder = datasets(), Path(reference).expanduser()
    if isinstance(reference, str) and (
        reference in registry.entries or not (folder.exists() or "/" in reference)
    ):
        return FoundDataset(reference, reference, registry.load(reference)())
    if scheme_of(reference) or folder.is_file():
        adapter = resolve_name("twinbench.datasets.folder.source_dataset:SourceDataset")(reference, encoding)
        return FoundDataset(adapter.name, without_secrets(str(reference)), adapter)
    if not folder.is_dir():
        raise UserError(
            f"{without_secrets(str(reference))} is not a folder. A dataset is a name from `twinbench list`, "
            "a folder, or another source of tables."
        )
    adapter = resolve_name("twinbench.datasets.folder:FolderDataset")(folder, encoding)
    argument = f"./{reference}" if str(reference) in registry.entries else str(reference)
    return FoundDataset(folder.resolve().name, argument, adapter)


def _method_in_file(reference: str) -> FoundMethod:
    if reference.endswith(".py"):
        raise UserError(f"Name the class too: --method {reference}:ClassName.")
    from twinbench.core.plug_ins import import_file

    file, _, name = reference.rpartition(":")
    module = import_file(Path(file).expanduser())
    if not hasattr(module, name):
        own = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise unknown(f"class in {file}", name, own)
    return FoundMethod(
        f"{Path(file).name}:{name}", reference, getattr(module, name), Path(module.__file__ or file)
    )
