"""A plug-in's result is never stale, and never another's."""

import importlib
import os
import sys
import time

import pytest
from joblib import cpu_count

from support.toy import InMemory, random_corpus, run_untracked
from twinbench.core.plug_ins import unload_plug_ins
from twinbench.core.registry import find_method
from twinbench.results.boards import build_boards
from twinbench.results.store import stored_runs
from twinbench.running.corpora import load_dataset
from twinbench.running.plan import Plan
from twinbench.running.request import Request
from twinbench.running.runner import run_requests
from twinbench.running.settings import Settings

DATASET = InMemory(random_corpus())
DECLARED = "    inputs = classmethod(lambda cls, config: {})\n"


def plug_in(folder, value, top="", body=""):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(
        f"from pathlib import Path\nimport importlib, twinbench\nHERE = Path(__file__).parent\n{top}\n"
        f"class Mine(twinbench.TableMethod):\n{body}"
        f"    def score(self, pairs):\n        {value}\n        return [value] * len(pairs)\n"
    )
    return f"{folder / 'mine.py'}:Mine"


def score(out, method, settings=None, **request):
    unload_plug_ins()  # as each command does
    [value] = set(run_untracked(out, method, DATASET, settings, **request).predictions().score)
    return value


def rows(out):
    return build_boards(stored_runs(out))[0].rows


@pytest.mark.parametrize(
    ("helper", "top", "value", "jobs"),
    [
        ("helper.py", "import helper", "value = helper.VALUE", 1),
        ("helper.py", "", "from helper import VALUE as value", min(2, cpu_count())),
        ("helper.py", "", "value = importlib.import_module('helper').VALUE", 1),
        ("tools/helper.py", "import tools.helper", "value = tools.helper.VALUE", 1),
        ("lib/own.py", "import sys; sys.path.append(str(HERE / 'lib')); import own", "value = own.VALUE", 1),
        ("tools/__init__.py", "from tools import VALUE", "value = VALUE", 1),
    ],
)
def test_two_plug_ins_keep_their_own_helpers_and_their_own_rows(tmp_path, helper, top, value, jobs):
    for number in (1, 2):
        method = plug_in(tmp_path / f"v{number}", value, top)
        (file := tmp_path / f"v{number}" / helper).parent.mkdir(exist_ok=True)
        file.write_text(f"VALUE = {number}")
        assert score(tmp_path / "out", method, Settings(jobs=jobs)) == number
    labels = [row.label for row in rows(tmp_path / "out")]
    assert labels == ["mine.py:Mine [../v1/mine.py]", "mine.py:Mine [../v2/mine.py]"]


READ = "float((HERE / 'weight.txt').read_text())"


@pytest.mark.parametrize(
    ("value", "top", "body"),
    [
        ("value = self.weight", "", f"    def prepare(self):\n        self.weight = {READ}\n"),
        ("value = WEIGHT", f"WEIGHT = {READ}", ""),
        (f"value = {READ}", "", "    inputs = classmethod(lambda cls, _: {'weight': HERE / 'weight.txt'})\n"),
    ],
)
def test_an_edited_data_file_is_never_served_stale(tmp_path, value, top, body):
    method = plug_in(tmp_path, value, top, body)
    for weight in (1, 2):
        (tmp_path / "weight.txt").write_text(str(weight))
        assert score(tmp_path / "out", method) == weight
    assert len(rows(tmp_path / "out")) == 1


def test_seeds_are_averaged_only_if_they_read_the_same_data(tmp_path):
    method, out = plug_in(tmp_path, f"value = {READ}"), tmp_path / "out"
    for seed, weight, seeds in ((0, 1, [0]), (1, 1, [0, 1]), (2, 5, [2])):
        (tmp_path / "weight.txt").write_text(str(weight))
        score(out, method, seed=seed)
        assert rows(out)[0].seeds == seeds


def test_after_an_edit_is_undone_the_board_shows_the_reused_result(tmp_path):
    method, out = plug_in(tmp_path, "value = helper.VALUE", "import helper", DECLARED), tmp_path / "out"
    ids = []
    for value in (1, 2, 1):
        (tmp_path / "helper.py").write_text(f"VALUE = {value}")
        assert score(out, method) == value
        [row] = rows(out)
        ids.append(row.result.id)
    assert ids[0] == ids[2] != ids[1]


def test_a_file_that_an_option_names_counts_by_its_content(tmp_path):
    top = "class Options(twinbench.Config):\n    file: str = ''"
    value = "value = float(Path(self.config.file).read_text())"
    method = plug_in(tmp_path, value, top, f"    config: Options\n{DECLARED}")
    for weight in (1, 2):
        (tmp_path / "weight.txt").write_text(str(weight))
        assert score(tmp_path / "out", method, options={"file": str(tmp_path / "weight.txt")}) == weight


def test_a_built_in_methods_inputs_do_not_speak_for_its_subclass(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from pathlib import Path\nfrom twinbench.core.registry import find_method\n"
        "HERE = Path(__file__).parent\nclass Mine(find_method('cosine').cls):\n"
        f"    def score(self, pairs):\n        return [{READ}] * len(pairs)\n"
    )
    for weight in (1, 2):
        (tmp_path / "weight.txt").write_text(str(weight))
        assert score(tmp_path / "out", f"{tmp_path}/mine.py:Mine", options={"vectors": "random"}) == weight


def test_a_subclass_is_fitted_itself_though_its_base_shares_a_fit():
    class Mine(find_method("accept-all").cls):
        pass

    plan = Plan(find_method(Mine), load_dataset("demo-patterns"), Request(Mine, "demo-patterns"))
    assert plan.fitted_class is Mine


def test_a_module_that_is_edited_while_python_runs_is_never_served_stale(tmp_path, monkeypatch):
    def edit(value):
        plug_in(tmp_path, f"value = {value}", body=DECLARED)
        os.utime(tmp_path / "mine.py", (time.time() + 10 * value,) * 2)

    edit(1)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        module = importlib.import_module("mine")
        assert score(tmp_path / "out", module.Mine) == 1
        edit(2)
        assert score(tmp_path / "out", module.Mine) == 1  # not yet reloaded
        assert score(tmp_path / "out", importlib.reload(module).Mine) == 2
    finally:
        del sys.modules["mine"]


@pytest.mark.parametrize("shared", ["[]", "[__import__('threading').Lock()]"])
def test_a_notebooks_class_keeps_its_seeds_in_one_row_whatever_its_globals_hold(tmp_path, shared):
    cell = {"__name__": "__main__"}
    exec(
        f"import twinbench\nCALLS = {shared}\ndef make():\n    class Mine(twinbench.TableMethod):\n"
        "        def score(self, pairs):\n            CALLS.append(1)\n            return [0] * len(pairs)\n"
        "    return Mine\nMine = make()",
        cell,
    )
    requests = [Request(cell["Mine"], DATASET, seed=seed) for seed in (0, 1)]
    run_requests(requests, tmp_path, Settings(jobs=1), lambda run: None)
    assert [row.seeds for row in rows(tmp_path)] == [[0, 1]]
