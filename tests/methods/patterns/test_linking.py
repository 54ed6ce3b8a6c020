from hypothesis import given
from hypothesis import strategies as st

from support.toy_questions import fitted
from twinbench.methods.patterns.encoder_nn import MaskedNeighbour
from twinbench.methods.patterns.linking import Link, link
from twinbench.tasks.patterns.types import Asked, Schema

SCHEMA = Schema(
    (("city", ("name", "dateOfFounding")), ("city_river", ("x", "y")), ("rivers", ("name", "length_km"))),
    ((0, 1), (1, 2)),
)
MARKS = {each: each.name for each in Link if each}


def masked(text, schema=SCHEMA):
    return " ".join(link(Asked(text, schema), 64).masked(MARKS))


def test_names_values_and_numbers_are_marked():
    text = (
        "Which cities with a date of founding after 1200 lie in New Spain, or 'the name'? Give each length."
    )
    assert masked(text) == "which TABLE with a COLUMN after NUMBER lie in VALUE , or VALUE ? give each PART ."
    assert masked("Which cities lie in Spain?", None) == "which cities lie in VALUE ?"
    assert masked("列出城市人口", Schema((("城市", ("人口",)),))) == "列出 出城 TABLE 市人 COLUMN"


def test_the_tables_to_join_follow_the_foreign_keys():
    texts = ["How many?", "The name and length km", "The date of founding and the length_km"]
    assert [link(Asked(text, SCHEMA), 64).tables_to_join for text in texts] == [0, 1, 3]


@given(st.text(), st.integers(1, 20))
def test_any_text_is_read_up_to_the_limit(text, limit):
    linked = link(Asked(text, SCHEMA), limit)
    assert len(linked.tokens) == len(linked.joined) == len(linked.links) == len(linked.tables) <= limit


def test_masking_lets_the_wording_outweigh_the_topic(minilm):
    method = fitted(
        MaskedNeighbour, [("How many <mask> are there?", ("count",)), ("Name all rivers", ("list",))]
    )
    assert method.rank([Asked("How many rivers are there?", SCHEMA)], 1).distance[0, 0] < 1e-5
    assert method.rank([Asked("How many rivers are there?")], 1).distance[0, 0] > 0.1
