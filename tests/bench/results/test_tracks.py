"""A split may have a main metric and a standing of its own."""

import pytest

from support.made_up_runs import Maker, table_corpus
from twinbench.core.task import Track
from twinbench.reports.tables.standings import standing_sheet
from twinbench.results.boards import build_boards
from twinbench.results.standing import build_standings
from twinbench.tasks import get_task


def test_a_split_with_a_track_of_its_own_is_ranked_and_counted_apart(tmp_path, monkeypatch):
    track = Track("shipped", "Shipped folds", "Is it similar?", "auc")
    tracks = {"authors": track, "disjoint": get_task("tables").track(None, "disjoint")}
    monkeypatch.setattr(type(get_task("tables")), "track", lambda task, audit, split: tracks[split])
    maker = Maker(tmp_path, table_corpus(), "ports")
    runs = [maker("cosine", 2, split=split) for split in ("authors", "disjoint")]

    boards = build_boards(runs)
    first, other = build_standings(boards[::-1])

    assert [board.main_metric for board in boards] == ["f1", "auc"]
    assert [(each.track.name, each.boards[0].split) for each in (first, other)] == [
        ("tables", "disjoint"),
        ("shipped", "authors"),
    ]
    assert other.contenders[0].score == pytest.approx(runs[0].metrics["auc"])
    assert other.records()[0]["metric"] == "auc"
    assert standing_sheet(other).name == "overall-shipped"
    assert "AUC" in standing_sheet(other).verdict
