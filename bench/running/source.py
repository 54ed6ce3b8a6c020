"""A digest of the code behind a module, so that stored work is reused only while that code is unchanged."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

from twinbench.core.hashing import digest

# In a checkout these stand beside the core's folder, not inside it.
_OUTER_PACKAGES = ("twinbench.methods", "twinbench.datasets", "twinbench.reports")


@cache
def source_digest(module: str) -> str:
    """Covers a loaded module and whatever it imports, at any depth, from twinbench or its own project."""
    file = getattr(sys.modules[module], "__file__", None)
    if file is None:
        raise ValueError(f"{module} has no source file")
    root = Path(file).parents[module.count(".") + (Path(file).name == "__init__.py")]
    shared_root = root.name in ("site-packages", "dist-packages")
    project = module.partition(".")[0]
    sources: dict[str, str] = {}
    pending = [(module, Path(file))]
    while pending:
        name, path = pending.pop()
        if name in sources:
            continue
        sources[name] = path.read_text(encoding="utf-8")
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        for imported in _imports(sources[name], package):
            top = imported.partition(".")[0]
            if top == "twinbench":
                pending += _locate_in_twinbench(imported)
            elif project != "twinbench" and (top == project or not shared_root):
                pending += _locate(imported, root.joinpath(*imported.split(".")))
    return digest(sorted(sources.values()))


def _imports(source: str, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in node.names)


def _locate_in_twinbench(name: str) -> list[tuple[str, Path]]:
    package = next((outer for outer in _OUTER_PACKAGES if f"{name}.".startswith(f"{outer}.")), "twinbench")
    folder = Path(import_module(package).__path__[0])
    return _locate(name, folder.joinpath(*name.removeprefix(package).split(".")))


def _locate(name: str, stem: Path) -> list[tuple[str, Path]]:
    return [(name, path) for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()][:1]
