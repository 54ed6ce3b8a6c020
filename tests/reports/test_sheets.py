import csv
import io
from statistics import fmean

import pytest

from support.made_up_runs import Maker, lake_corpus, pattern_corpus, table_corpus
from twinbench.reports.papers import quoted
from twinbench.reports.papers.dail_sql import dail_sql_sheets
from twinbench.reports.papers.sps import sps_sheets
from twinbench.reports.papers.tabsim import tabsim_sheets
from twinbench.reports.papers.target import target_sheets
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.breakdowns import shuffle_sheets
from twinbench.reports.tables.formats import to_csv
from twinbench.reports.tables.leakage import leakage_sheets
from twinbench.reports.tasks import view_of
from twinbench.results.boards import build_boards


@pytest.fixture
def pmc(tmp_path, monkeypatch):
    """Stands in for the paper's corpus."""
    maker = Maker(tmp_path, table_corpus(), "pmc")
    monkeypatch.setitem(quoted.FINGERPRINTS, "pmc", maker.dataset.fingerprint)
    return maker


def built(build, runs):
    board_set = BoardSet(build_boards(runs))
    return {sheet.name: sheet for sheet in build(board_set)}, [each.command for each in board_set.missing]


def records(sheet):
    return list(csv.DictReader(io.StringIO(to_csv(sheet))))


def test_ours_stands_beside_the_quoted_figure_with_the_difference(pmc):
    seeds = [pmc("tabsim", 4, "authors", seed=seed) for seed in (0, 1)]
    sheets, _ = built(tabsim_sheets, [*seeds, pmc("jaccard", 0, "authors")])
    jaccard, tabsim = records(sheets["table-4"])
    ours = 100 * fmean(run.metrics["fixed_f1"] for run in seeds)
    assert float(tabsim["F1"]) == pytest.approx(ours, abs=0.005)
    assert float(tabsim["Quoted F1"]) == 91.31
    assert float(tabsim["Quoted F1: ours minus quoted"]) == pytest.approx(ours - 91.31, abs=0.005)
    assert [row["F1: significantly below the best"] for row in (jaccard, tabsim)] == ["True", "False"]
    assert [row[3].bold for row in sheets["table-4"].sections[0].rows] == [False, True]
    assert records(sheets["table-5"])[0]["Quoted NDCG@10"] == "94.66"


def test_a_row_is_found_by_exactly_its_options(pmc):
    runs = [pmc("tabsim", 3, "authors", rows=15), pmc("tabsim", 1, "authors", columns=15, epochs=1)]
    sheets, commands = built(tabsim_sheets, runs)
    [row] = records(sheets.pop("table-3"))
    assert (row["Method"], row["Quoted F1"]) == ("15 rows, 9 columns", "90.71")
    assert not sheets
    prefix = "twinbench run --method tabsim --dataset pmc --split authors"
    assert {f"{prefix} --set columns=15", f"{prefix} --set caption=false"} <= set(commands)
    assert f"{prefix} --set rows=15" not in commands
    assert not any("tablenet" in command for command in commands)


def test_nothing_is_quoted_beside_another_corpus(tmp_path, pmc):
    others = [Maker(tmp_path, table_corpus(text=name), name) for name in ("arxiv", "wikipedia", "tablenet")]
    sheets, _ = built(tabsim_sheets, [pmc("rf", split="authors"), *(maker("rf") for maker in others)])
    assert [row["Quoted F1"] for row in records(sheets["table-4"])] == ["83.59", "", "", "73.01"]
    assert any("Errata" in note for note in sheets["table-4"].notes)


def test_a_namesake_is_not_the_papers_corpus(tmp_path):
    changed = Maker(tmp_path, table_corpus(), "pmc")
    folder = Maker(tmp_path, table_corpus(text="mine"), "tablenet", argument="./tablenet")
    sheets, _ = built(tabsim_sheets, [changed("rf", split="authors"), folder("rf")])
    [row] = records(sheets["table-4"])
    assert row["Corpus"] == "pmc, authors split"
    assert "Quoted F1" not in row


@pytest.mark.parametrize("name", quoted.FINGERPRINTS)
def test_the_fingerprints_are_those_of_the_real_corpora(mirror, name):
    from twinbench.core.registry import find_dataset

    assert find_dataset(name).adapter.load().fingerprint == quoted.FINGERPRINTS[name]


def test_the_sps_figures_agree_with_the_predictions(tmp_path, monkeypatch):
    make = Maker(tmp_path, pattern_corpus(), "wikisql")
    run = make("sps", 1)
    assert "Quoted" not in built(sps_sheets, [run])[0]["sps"].columns
    monkeypatch.setitem(quoted.FINGERPRINTS, "wikisql", make.dataset.fingerprint)
    control = make("majority", 0)
    sheets, commands = built(sps_sheets, [run, control])
    rows = {row["Measure"]: row for row in records(sheets["sps"])}
    beside = rows["Accuracy, all questions"]
    assert float(beside["Ours"]) == round(100 * control.metrics["accuracy_all"], 1)
    assert (beside["Method"], beside["Quoted"]) == ("majority", "")
    test = run.predictions().query("part == 'test'")
    accepted = test[test["distance"] < 0.75]
    assert float(rows["Accuracy at β = 0.75"]["Ours"]) == round(100 * accepted["correct"].mean(), 1)
    assert float(rows["Rejected at β = 0.75"]["Ours"]) == round(100 - 100 * len(accepted) / len(test), 1)
    assert rows["Rejected at β = 0.75"]["Quoted"] == "35.0"
    assert "cleaning" in " ".join(sheets["sps"].notes)
    assert commands == [
        "twinbench run --method accept-all --dataset wikisql --split authors",
        "twinbench run --method embeddings --dataset wikisql --split authors --set vote=false",
    ]


def test_only_rows_of_the_same_training_size_show_a_gain(make):
    disjoint, small = make("lr", 1), make("lr", 2, "random", train_size="disjoint")
    sheets, commands = built(leakage_sheets, [disjoint, small, make("lr", 4, "random"), make("rf")])
    [row] = records(sheets["leakage"])
    gain = 100 * (small.metrics["f1"] - disjoint.metrics["f1"])
    assert float(row["Random, same size: gain over disjoint"]) == pytest.approx(gain, abs=0.1)
    assert list(row)[-1] == "Random, all pairs"
    assert not commands


def test_the_command_for_a_leaky_split_keeps_the_options(make):
    sheets, commands = built(leakage_sheets, [make("lr", vectors="random")])
    assert not sheets
    settings = "--set vectors=random --set train_size=disjoint"
    assert commands == [f"twinbench run --method lr --dataset ports --split random {settings}"]


def test_details_are_averaged_over_seeds(make, make_patterns):
    seeds = [make_patterns("sps", 0, seed=seed) for seed in (0, 1)]
    constituents, frequency = built(lambda boards: view_of("patterns").topics(boards, None)[1].sheets, seeds)[
        0
    ].values()
    expected = fmean(run.result.details.accuracy_by_constituent["type"] for run in seeds)
    assert float(records(constituents)[0]["type"]) == round(100 * expected, 1)
    overall = fmean(run.metrics["accuracy_all"] for run in seeds)
    assert float(records(frequency)[0]["10-99"]) == round(100 * overall, 1)
    assert records(built(shuffle_sheets, [make("lr")])[0]["shuffle"])[0]["Mean change"] == "0.01"


def test_tables_one_and_three_are_repeated_without_captions(pmc):
    runs = [pmc(name, 1, "authors", caption=False) for name in ("tabsim", "tabsim-c")]
    sheets, _ = built(tabsim_sheets, [*runs, pmc("tabsim", 2, "authors", caption=False, rows=15)])
    architectures = records(sheets["table-1-no-caption"])
    assert [(row["Method"], row["Quoted F1"]) for row in architectures] == [
        ("tabsim-c", ""),
        ("tabsim", "87.55"),
    ]
    assert float(architectures[0]["F1"]) == round(100 * runs[1].metrics["fixed_f1"], 2)
    assert [row["Method"] for row in records(sheets["table-3-no-caption"])] == [
        "9 rows, 9 columns",
        "15 rows, 9 columns",
    ]
    assert "table-1" not in sheets


def test_dail_sql_is_quoted_on_spider_alone_with_both_pools(tmp_path, make_patterns):
    assert not built(dail_sql_sheets, [make_patterns("masked-nn")])[0]
    spider = Maker(tmp_path, pattern_corpus(split="dev-as-test"), "spider")
    runs = [spider("masked-nn", 0), spider("sps-plus", 3)]
    [sheet] = built(dail_sql_sheets, runs)[0].values()
    rows = {row[0].text: [cell.value for cell in row[2:]] for row in sheet.sections[0].rows}
    ours = [round(100 * runs[0].metrics[f"similarity_at_{k}"], 1) for k in (1, 5)]
    assert rows["masked-nn"] == [*ours, 80, 77]
    assert rows["sps-plus"][2:] == [None, None]
    assert "among 8,659 questions, and our methods among 48" in " ".join(sheet.notes)


def test_boards_of_two_protocols_are_kept_apart(make):
    old = make("lr", split="random", result={"protocol": 0})
    board_set = BoardSet(build_boards([make("lr"), make("lr", result={"protocol": 0}), old]))
    assert [board_set.slug(board) for board in board_set.boards] == [
        "ports-disjoint",
        "ports-disjoint-protocol0",
        "ports-random",
    ]
    assert not leakage_sheets(board_set)


def test_rankings_too_short_for_targets_metric_stand_last_without_it(tmp_path):
    ottqa = Maker(tmp_path, lake_corpus(), "ottqa")
    metrics = {name: value for name, value in ottqa("bm25").metrics.items() if name != "recall_at_10"}
    top_five = ottqa("top-five", result={"source": "external", "metrics": metrics})
    [sheet] = built(target_sheets, [top_five])[0].values()
    name, _, recall = sheet.sections[0].rows[-1]
    assert (name.text, recall.value) == ("top-five", None)
