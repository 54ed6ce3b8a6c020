import json

import pandas as pd
import pytest

from support.toy import Letters, run_untracked
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.results.boards import build_boards
from twinbench.running.external import evaluate_file, export


class SlicedLetters(Letters):
    learns_from_labels = True


def json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def scored(tmp_path):
    folds = scored_export(tmp_path)
    assert folds.label.isna().equals(folds.role == "test")
    return folds


def scored_export(tmp_path, **options):
    """What another program would make of the exported folds."""
    export("demo", tmp_path / "folds", **options)
    tables = {
        each["id"]: Table.of(each["rows"], each["caption"])
        for each in json_lines(tmp_path / "folds" / "tables.jsonl")
    }
    folds = pd.read_csv(tmp_path / "folds" / "folds.csv")
    pairs = [(tables[a], tables[b]) for a, b in zip(folds["query"], folds.candidate, strict=True)]
    return folds.assign(score=Letters(None, None).score(pairs))


@pytest.mark.parametrize("dropped", [[], ["fold"]])
def test_outside_scores_rank_beside_the_same_method_inside(tmp_path, scored, dropped):
    scored.drop(columns=dropped).sample(frac=1, random_state=0).to_csv(tmp_path / "scores.csv", index=False)
    outside = evaluate_file(tmp_path / "scores.csv", "demo", "theirs", tmp_path / "out")
    inside = run_untracked(tmp_path / "out", SlicedLetters, "demo")
    assert outside.metrics == pytest.approx({name: inside.metrics[name] for name in outside.metrics})
    assert [row.rank for row in build_boards([outside, inside])[0].rows] == [1, 1]
    assert evaluate_file(tmp_path / "scores.csv", "demo", "theirs", tmp_path / "out") == outside


@pytest.mark.parametrize("exported_without_labels", [True, False])
def test_scores_made_without_labels_get_the_same_f1_by_both_routes(tmp_path, exported_without_labels):
    scored = scored_export(tmp_path, no_labels=exported_without_labels)
    assert scored.label.isna().all() == exported_without_labels
    scored.to_csv(tmp_path / "scores.csv", index=False)
    out = tmp_path / "out"
    outside = evaluate_file(tmp_path / "scores.csv", "demo", "theirs", out, no_labels=True)
    inside = run_untracked(out, Letters, "demo")
    assert outside.result.groups == inside.result.groups
    assert outside.result.breakdowns == inside.result.breakdowns
    assert outside.metrics["f1"] == inside.metrics["f1"]
    assert outside.metrics["f1"] != evaluate_file_with_labels(tmp_path).metrics["f1"]
    assert "--no-labels" in outside.result.arguments


def evaluate_file_with_labels(tmp_path):
    pd.read_csv(tmp_path / "scores.csv").drop(columns="fold").to_csv(tmp_path / "pairs.csv", index=False)
    return evaluate_file(tmp_path / "pairs.csv", "demo", "learner", tmp_path / "out")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda frame: frame[frame.role != "validation"], "No score for"),
        (lambda frame: frame.assign(score="high"), "line 2"),
        (lambda frame: frame.assign(query="t0"), "Not a pair of this corpus"),
        (lambda frame: pd.concat([frame, frame.head(1).assign(score=9)]), "another score"),
    ],
)
def test_incomplete_or_wrong_scores_are_refused(tmp_path, scored, spoil, said):
    spoil(scored).to_csv(tmp_path / "scores.csv", index=False)
    with pytest.raises(UserError, match=said):
        evaluate_file(tmp_path / "scores.csv", "demo", "theirs", tmp_path / "out")


def test_outside_matches_are_judged(tmp_path):
    export("demo-patterns", tmp_path / "folds")
    questions = pd.DataFrame(json_lines(tmp_path / "folds" / "questions.jsonl"))
    train = questions[questions.split == "train"].assign(pattern=lambda frame: frame.pattern.map(tuple))
    commonest = train[train.pattern == train.pattern.mode()[0]].id.iloc[0]
    matches = pd.DataFrame(
        {"question": questions.id[questions.split != "train"], "nearest": commonest, "distance": 0}
    )
    matches.to_csv(tmp_path / "matches.csv", index=False)
    outside = evaluate_file(tmp_path / "matches.csv", "demo-patterns", "theirs", tmp_path / "out")
    assert (
        outside.metrics["accuracy_all"]
        == run_untracked(tmp_path / "out", "majority", "demo-patterns").metrics["accuracy_all"]
    )
    matches.assign(nearest=matches.question).to_csv(tmp_path / "matches.csv", index=False)
    with pytest.raises(UserError, match="the id of a train question"):
        evaluate_file(tmp_path / "matches.csv", "demo-patterns", "theirs", tmp_path / "out")


def test_exported_tables_have_no_name_that_could_give_the_answer_away(tmp_path):
    export("demo", tmp_path)
    assert {tuple(each) for each in json_lines(tmp_path / "tables.jsonl")} == {("id", "caption", "rows")}
