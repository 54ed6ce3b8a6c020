"""What the page's cards say about methods."""

from support.made_up_runs import Maker, table_corpus
from twinbench.reports.site.cards import method_entries
from twinbench.reports.site.links import with_code
from twinbench.reports.tables.board_set import BoardSet
from twinbench.results.boards import build_boards


def test_a_cards_ranks_are_those_of_the_options_that_it_shows(tmp_path):
    runs = []
    for corpus, skills in (("docks", (5, 0)), ("ports", (0, 5))):
        make = Maker(tmp_path, table_corpus(text=corpus), corpus)
        for model, skill in zip("ab", skills, strict=True):
            runs.append(make("mine", skill, model=model, record={"rival_options": ("model",)}))
    [entry] = method_entries(BoardSet(build_boards(runs)))
    assert dict(entry.facts)["Options"] == "model=a"
    assert entry.ranks == {"docks-disjoint": 1, "ports-disjoint": 2}


def test_backticks_become_code_and_the_text_stays_text():
    assert with_code("`<b>` & ` https://a.example") == (
        '<code>&lt;b&gt;</code> &amp; ` <a href="https://a.example">https://a.example</a>'
    )
