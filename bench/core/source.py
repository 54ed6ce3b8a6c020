"""The code behind a module, so that stored work is reused only while that code is unchanged."""

import ast
import sys
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import decode_source, resolve_name
from pathlib import Path

from twinbench.core.hashing import digest

# In a checkout these stand beside the core's folder, not inside it.
_OUTER_PACKAGES = ("twinbench.methods", "twinbench.datasets", "twinbench.reports")
# These only word messages and draw progress, so an edit to them changes no score.
_PRESENTATION = ("twinbench.core.progress", "twinbench.core.errors")


def module_file(stem: Path) -> Path | None:
    """The source of the package or module at this path, less its extension."""
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def imported_files(name: str, file: Path, locate: Callable[[str], Path | None]) -> dict[str, Path]:
    """A module and all that it imports at any depth, lazily too, as far as `locate` finds their files."""
    files, pending, seen = {}, [(name, file)], {name}
    while pending:
        name, file = pending.pop()
        files[name] = file
        package = name if file.name == "__init__.py" else name.rpartition(".")[0]
        for imported in _imports(read_source(file), package) - seen:
            seen.add(imported)
            if found := locate(imported):
                pending.append((imported, found))
    return files


def read_source(file: Path) -> str:
    """A module's text, decoded as Python itself does it."""
    return decode_source(file.read_bytes())


@cache
def source_digest(module: str) -> str:
    """A digest of source_files(), as they were when this process first asked."""
    return digest(sorted(map(read_source, source_files(module))))


@cache
def package_digest() -> str:
    """A digest of all twinbench's source when this process first asked. It is the same in any install."""
    files: dict[str, Path] = {}
    for package in ("twinbench", *_OUTER_PACKAGES):
        folder = Path(import_module(package).__path__[0])
        files |= {".".join([package, *file.relative_to(folder).parts]): file for file in folder.rglob("*.py")}
    return digest({name: read_source(file) for name, file in files.items()})


def source_files(module: str) -> list[Path]:
    """The files of a module and of all that it imports, at any depth, from twinbench or its own project."""
    file = _in_twinbench(module) or Path(sys.modules[module].__file__ or "")
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    shared_root = root.name in ("site-packages", "dist-packages")
    project = module.partition(".")[0]

    def locate(name: str) -> Path | None:
        top = name.partition(".")[0]
        if top == "twinbench":
            return None if name in _PRESENTATION or name == "twinbench" else _in_twinbench(name)
        own = project != "twinbench" and (top == project or not shared_root)
        return module_file(root.joinpath(*name.split("."))) if own else None

    return list(imported_files(module, file, locate).values())


@cache
def _imports(source: str, package: str) -> frozenset[str]:
    names = set()
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names |= {parent, *(f"{parent}.{alias.name}" for alias in node.names)}
    return frozenset(names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As ast.walk(), which would spend most of its time in expressions."""
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)


@cache
def _in_twinbench(name: str) -> Path | None:
    if name.partition(".")[0] != "twinbench":
        return None
    package = next((outer for outer in _OUTER_PACKAGES if f"{name}.".startswith(f"{outer}.")), "twinbench")
    folder = Path(import_module(package).__path__[0])
    return module_file(folder.joinpath(*name.removeprefix(package).split(".")))
