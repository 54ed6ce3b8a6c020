import ast
import inspect
from pathlib import Path

import pytest

import twinbench

ROOT = Path(__file__).parents[1]


def test_dir_shows_the_public_names():
    assert {"run", "Table", "Retriever", "compare", "versus"} <= set(twinbench.__all__) <= set(dir(twinbench))


@pytest.mark.parametrize("name", [name for name in twinbench.__all__ if not name.isupper()])
def test_a_public_function_documents_each_argument(name):
    public = getattr(twinbench, name)
    assert public.__doc__
    if inspect.isfunction(public):
        assert [each for each in inspect.signature(public).parameters if each not in public.__doc__] == []


@pytest.mark.parametrize("folder", ["bench", "methods", "datasets", "reports"])
def test_every_public_class_and_function_has_a_docstring(folder):
    bare = [
        f"{file.relative_to(ROOT)}:{node.name}"
        for file in sorted((ROOT / folder).rglob("*.py"))
        for node in ast.parse(file.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
        if not node.name.startswith("_") and not ast.get_docstring(node)
    ]
    assert bare == []
