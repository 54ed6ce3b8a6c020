import json
import shlex
import subprocess
import sys
from unittest.mock import Mock

import pytest

from support import toy
from support.toy import random_corpus, write_folder
from twinbench.core import registry
from twinbench.running.corpora import load_dataset
from twinbench.suites import BUILT_IN, load_suite
from twinbench.tasks import get_task

RUN = ("run", "--method", "jaccard", "--dataset", "demo")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("arguments", ["--help", "--version", "list", "run --help"])
def test_help_and_list_import_nothing_heavy(arguments):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "twinbench", *arguments.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "mlflow", "pandas", "sklearn", "matplotlib"}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("run", "--method", "jacard", "--dataset", "demo"), "Did you mean 'jaccard'?"),
        (("run", "--method", "jaccard", "--dataset", "arxive"), "Did you mean 'arxiv'?"),
        (("run", "--method", "jaccard", "--dataset", "no/folder"), "not a folder"),
        (("run", "--method", "majority", "--dataset", "pmc"), "a method for patterns"),
        (("run", "--method", "missing.py:Mine", "--dataset", "demo"), "no file missing.py"),
        (("run", "--method", "jaccard"), "go together"),
        (("run", "--method", "tabsim", "--dataset", "pmc", "--set", "epoch=1"), "Did you mean 'epochs'?"),
        (("run", "--method", "tabsim", "--dataset", "pmc", "--set", "epochs=0"), "epochs=0"),
        (("run", "--method", "cosine", "--dataset", "demo", "--set", "vectors=gone.txt"), "gone.txt"),
        ((*RUN, "--set", "epochs"), "KEY=VALUE"),
        ((*RUN, "--split", "disjoin"), "Did you mean 'disjoint'?"),
        ((*RUN, "--split", "authors"), "ships no folds"),
        ((*RUN, "--seed", "one"), "whole numbers"),
        ((*RUN, "--device", "cuda:99"), "no device"),
        ((*RUN, "--jobs", "0"), "--jobs"),
        ((*RUN, "--sweep", "train_size"), "--sweep takes KEY=VALUE"),
        ((*RUN, "--sweep", "size=1,2"), "Unknown option"),
        ((*RUN, "--method", "tfidf", "--label", "mine"), "one method's row"),
        (("versus", "jacard", "tfidf", "--dataset", "pmc", "--published"), "Did you mean 'jaccard'?"),
        (("leaderboard", "--dataset", "pnc", "--published"), "Did you mean 'pmc'?"),
        ((*RUN, "--fast"), "No such option"),
        (("run", "--suite", "papers"), "Did you mean 'paper'?"),
        (("leaderboard",), "no results"),
        (("report",), "no results"),
        (("ui",), "no MLflow store"),
        (("show", "gone.csv"), "gone.csv"),
        (("match", "why?", "--model", "gone"), "twinbench train"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(cli, arguments, said):
    status, output, errors = cli(*arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert said in errors


def test_list_and_info_as_json(cli):
    listed = json.loads(cli("list", "--json")[1])
    assert {"name": "sps", "task": "patterns"}.items() <= next(
        m for m in listed["methods"] if m["name"] == "sps"
    ).items()
    assert "epochs" in cli("list", "tabsim")[1]
    info = json.loads(cli("data", "info", "demo", "--json")[1])
    assert info["synthetic"]
    assert info["pairs"] > info["similar"] > info["queries"] > 0


def test_a_suite_file_runs_on_past_a_failure_and_prints_only_json(cli, tmp_path):
    write_folder(tmp_path / "study" / "own", random_corpus())
    (tmp_path / "study" / "loud.py").write_text(
        "import twinbench\nclass Loud(twinbench.TableMethod):\n"
        "    inputs = classmethod(lambda cls, config: {})\n"
        "    def score(self, pairs):\n        print('scoring')\n        return [0] * len(pairs)\n"
        "class Broken(Loud):\n    def fit(self, train, validation):\n        1 / 0\n"
    )
    (tmp_path / "study" / "suite.toml").write_text(
        '[[runs]]\nmethods = ["loud.py:Broken", "loud.py:Loud"]\ndatasets = ["own"]\nseeds = [0, 1]\n'
    )
    status, output, errors = cli("run", "--suite", "study/suite.toml", "--json")
    assert status == 1
    assert [(run["method"], run["dataset"], run["seed"]) for run in json.loads(output)] == [
        ("loud.py:Loud", "own", 0),
        ("loud.py:Loud", "own", 1),
    ]
    assert "2 of 4 runs failed" in errors
    assert "ZeroDivisionError" in errors
    assert (tmp_path / "results" / "report" / "index.html").exists()

    [row] = json.loads(cli("leaderboard", "--format", "json")[1])
    status, _, errors = cli(*row["command"].split()[1:])
    assert (status, errors.count("reused")) == (0, 2)


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_suites_name_only_what_exists(name):
    datasets = registry.datasets().entries
    for request in load_suite(name):
        assert get_task(datasets[request.dataset].task).serves(registry.find_method(request.method).cls)


def test_a_sweep_is_marked_and_its_rows_can_be_compared(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("twinbench.cli.benchmark.MOST_RUNS_FOR_A_QUICK_REPORT", 0)
    monkeypatch.setattr("twinbench.api.logbook", lambda out: Mock())
    status, _, errors = cli(
        "run",
        "--method",
        f"{toy.__file__}:Overlap",
        "--dataset",
        "demo",
        "--sweep",
        "bonus=0,1",
        "--label",
        "mine",
    )
    assert (status, errors.count("tunes on test data")) == (0, 1)
    assert cli("run", "--method", "constant", "--dataset", "demo", "--jobs", "1")[0] == 0
    rows = json.loads(cli("leaderboard", "--dataset", "demo", "--json")[1])
    assert [(row["label"], row["tuned_on_test"]) for row in rows] == [
        ("mine (bonus=0.0)", True),
        ("mine (bonus=1.0)", True),
        ("constant", False),
    ]
    assert "reused" in cli(*shlex.split(rows[0]["command"])[1:])[2]
    found = json.loads(cli("versus", "mine (bonus=0.0)", "constant", "--dataset", "demo", "--json")[1])
    assert found["difference"] == pytest.approx(rows[0]["metrics"]["f1"] - rows[2]["metrics"]["f1"])
    assert found["interval"][0] > 0
    assert found["p"] < 0.05
    [overall] = json.loads(cli("leaderboard", "--overall", "--json")[1])
    assert (overall["task"], overall["method"], overall["score"]) == (
        "tables",
        "constant",
        rows[2]["metrics"]["f1"],
    )


def test_show_keeps_cells_as_text(cli, tmp_path):
    (tmp_path / "codes.csv").write_text("code;note\n007;[bold]NA[/bold]\n")
    assert json.loads(cli("show", "codes.csv", "--json")[1]) == [
        {"caption": "", "rows": [["code", "note"], ["007", "[bold]NA[/bold]"]]}
    ]
    assert "[bold]NA[/bold]" in cli("show", "codes.csv")[1]


def test_a_list_of_names_may_be_longer_than_a_files_name(cli):
    status, _, errors = cli("run", "--method", ",".join(["jaccard"] * 40 + ["jacard"]), "--dataset", "demo")
    assert (status, "Did you mean 'jaccard'?" in errors) == (2, True)


def test_what_a_plug_in_prints_stays_out_of_the_json_of_its_options(cli, tmp_path):
    (tmp_path / "loud.py").write_text(
        "import pydantic, twinbench\nprint('loading')\nclass Options(twinbench.Config):\n"
        "    sizes: list[int] = pydantic.Field(default_factory=lambda: [1, 2])\n"
        "class Loud(twinbench.TableMethod):\n    config: Options\n    score = len\n"
    )
    assert json.loads(cli("list", "loud.py:Loud", "--json")[1])["options"][0]["default"] == "1,2"


def test_export_names_its_files_in_json(cli, tmp_path):
    files = json.loads(cli("export", "--dataset", "demo", "--to", "folds", "--json")[1])["files"]
    assert files == sorted(map(str, (tmp_path / "folds").resolve().iterdir()))


def test_a_count_of_one_takes_the_singular(cli, tmp_path):
    (tmp_path / "lake").mkdir()
    (tmp_path / "lake" / "one.csv").write_text("river\nDanube\n")
    (tmp_path / "lake" / "empty.csv").touch()
    (tmp_path / "header.csv").write_text("river\n")
    indexed = cli("index", "lake", "--index", "index")[1]
    assert "holds 1 table, " in indexed
    assert "0 files removed, 1 file unreadable" in indexed
    assert "[1 row × 1 column]" in cli("show", "header.csv")[1]
    assert "1 row and 2 columns to" in cli("stack", "lake/one.csv", "header.csv", "--to", "both.csv")[1]


def test_a_suite_finds_a_perturbed_folder_beside_it_and_a_method_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_folder(tmp_path / "study" / "own", random_corpus())
    (tmp_path / "study" / "suite.toml").write_text(
        '[[runs]]\nmethods = ["~/mine.py:Mine"]\ndatasets = ["own+no-captions"]\n'
    )
    [request] = load_suite("study/suite.toml")
    assert request.method == f"{tmp_path}/home/mine.py:Mine"
    assert load_dataset(request.dataset).name == "own+no-captions"
