import pytest

import twinbench
from support.toy import Overlap, run_untracked
from support.toy_texts import Initials
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.results.boards import build_boards
from twinbench.results.standing import build_standings
from twinbench.running import grid
from twinbench.running.corpora import load_dataset
from twinbench.running.request import Request
from twinbench.tasks import get_task
from twinbench.tasks.text.types import TextCorpus, TextQuery


@pytest.mark.parametrize("demo", ["demo", "demo-lake", "demo-text"])
def test_no_method_is_shown_a_caption(demo):
    whole, changed = load_dataset(demo), load_dataset(demo, perturbation="no-captions")
    before, after = (list(each.task.tables_under_test(each.corpus)) for each in (whole, changed))
    assert any(table.caption for table in before)
    assert not any(table.caption for table in after)
    assert {table.rows for table in before} == {table.rows for table in after}
    assert len(whole.task.groups(whole.corpus)) == len(changed.task.groups(changed.corpus))
    assert load_dataset(changed.name).corpus.fingerprint == changed.corpus.fingerprint


def test_the_texts_and_their_answers_stay():
    def answers(corpus):
        queries = zip(corpus.asked, corpus.queries, strict=True)
        return {(text, corpus.names[each]) for text, query in queries for each in query.relevant}

    assert answers(load_dataset("demo-text+no-captions").corpus) == answers(load_dataset("demo-text").corpus)


def test_a_judged_table_stays_ranked_when_it_merges_with_one_that_was_not():
    rows = [["a"], ["1"]]
    tables = {"x": Table.of(rows, "X"), "y": Table.of(rows, "Y"), "z": Table.of([["b"]], "Z")}
    corpus = TextCorpus.of_texts(tables, [TextQuery("q", "words", {"y": 2}, judged_only=True)])
    changed = corpus.with_tables(lambda table: Table.of(table.rows))
    [query] = changed.queries
    assert {changed.names[each]: grade for each, grade in query.relevant.items()} == {("x", "y"): 2}
    assert [changed.names[each] for each in query.ignored] == [("z",)]


def test_the_result_records_it_and_has_a_board_of_its_own_outside_the_standing(tmp_path):
    whole = run_untracked(tmp_path, Initials, "demo-text")
    changed = run_untracked(tmp_path, Initials, "demo-text+no-captions")
    assert (whole.result.dataset.perturbation, changed.result.dataset.perturbation) == (None, "no-captions")
    assert "--dataset demo-text --perturb no-captions" in changed.result.command()
    boards = build_boards([whole, changed])
    assert [board.dataset.name for board in boards] == ["demo-text", "demo-text+no-captions"]
    assert [board.dataset.name for board in build_standings(boards)[0].boards] == ["demo-text"]


def test_names_are_checked_before_any_work():
    requests = [Request(Overlap, "demo")]
    assert [each.perturbation for each in grid.with_perturbations(requests, ["all"])] == ["no-captions"]
    with pytest.raises(UserError, match="Did you mean 'no-captions'"):
        twinbench.run(Overlap, "demo", perturb="no-caption")
    with pytest.raises(UserError, match="holds no tables"):
        load_dataset(get_task("patterns").demo, perturbation="no-captions")
