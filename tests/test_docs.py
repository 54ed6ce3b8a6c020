"""The docs' Python examples run, and their links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

from twinbench.core import registry
from twinbench.suites import load_suite

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "mlflow" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block that follows "Save this as `NAME`:" is a file; any other is a script.
EXAMPLE = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```python\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", ["running.md", "own-methods.md", "models.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = EXAMPLE.findall((ROOT / "docs" / page).read_text())
    assert examples
    for name, source in examples:
        Path(name or "script.py").write_text(source)
        if not name:
            runpy.run_path("script.py")


def test_the_example_suite_loads(tmp_path):
    [source] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "running.md").read_text(), re.DOTALL)
    (tmp_path / "suite.toml").write_text(source)
    assert len(load_suite(str(tmp_path / "suite.toml"))) == len(load_suite("demo")) + 6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_method_and_dataset_is_documented():
    for page, entries in (("methods.md", registry.methods()), ("datasets.md", registry.datasets())):
        text = (ROOT / "docs" / page).read_text()
        assert [name for name in entries.entries if f"`{name}`" not in text] == []
