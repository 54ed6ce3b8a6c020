import pytest

from twinbench.core import registry
from twinbench.core.errors import UserError


@pytest.fixture
def install(tmp_path, monkeypatch):
    def as_package(entry_points):
        (folder := tmp_path / "outside-1.0.dist-info").mkdir()
        (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: outside\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(entry_points)
        monkeypatch.syspath_prepend(tmp_path)

    return as_package


def test_entry_points_add_methods_and_datasets(install):
    install(
        "[twinbench.methods]\nmine = support.toy:Overlap\n"
        "[twinbench.datasets]\nours = twinbench.datasets.tables.demo:DemoTables\n"
    )
    assert registry.find_method("mine").cls.__name__ == "Overlap"
    assert registry.find_dataset("ours").adapter.card.synthetic


def test_a_duplicate_name_is_refused(install):
    install("[twinbench.methods]\ntabsim = support.toy:Overlap\n")
    with pytest.raises(UserError, match="Two methods are named 'tabsim'"):
        registry.methods()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("class Mine: pass", "must be a subclass"),
        ("import twinbench\nclass Mine(twinbench.TableMethod): pass", r"must define score\(\)"),
        ("import twinbench\nclass Mine(twinbench.Retriever): pass", r"must define index\(\) and search\(\)"),
        ("class Mime: pass", "Did you mean 'Mime'"),
        ("class Mine(", "SyntaxError"),
    ],
)
def test_a_file_that_holds_no_method_is_explained(tmp_path, source, said):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(UserError, match=said):
        registry.find_method(f"{tmp_path}/mine.py:Mine")
