import pytest

from twinbench.core.registry import find_method
from twinbench.running.corpora import load_dataset
from twinbench.running.external import store_quoted
from twinbench.running.plan import Plan
from twinbench.running.request import Request

pytestmark = pytest.mark.usefixtures("mirror")


@pytest.mark.parametrize(
    ("name", "tables", "queries", "fingerprint"),
    [
        ("fetaqa", 1946, 2003, "73e4af48f395e750"),
        ("tabfact", 1695, 12744, "da5d41c2714488c5"),
        ("ottqa", 789, 2214, "808dad14b935895e"),
        ("wikitables", 2931, 57, "ae6a065c844bbd74"),
        ("beaver", 460, 209, "2d8eb7215bd0fbef"),
        ("fetaqa-dev", 930, 934, "f9dd2dd4b315d2ea"),
    ],
)
def test_counts(name, tables, queries, fingerprint):
    corpus = load_dataset(name).corpus
    assert (len(corpus.lake), len(corpus.asked), corpus.fingerprint) == (tables, queries, fingerprint)


def test_the_development_corpus_shares_no_table_with_its_board():
    board, development = (
        {table.rows for table in load_dataset(name).corpus.lake} for name in ("fetaqa", "fetaqa-dev")
    )
    assert not board & development


def test_the_quoted_rankings_of_wikitables_score_as_published(tmp_path):
    plan = Plan(find_method("constant"), load_dataset("wikitables"), Request("constant", "wikitables"))
    over_sixty = [100 * run.metrics["ndcg_at_10"] * 57 / 60 for run in store_quoted(plan, tmp_path)]
    assert over_sixty == pytest.approx([62.9, 54.6, 48.6], abs=0.06)
