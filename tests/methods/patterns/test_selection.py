"""Choosing a set of examples, and rejecting, by each method that predicts kinds of query."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from support.toy_sql import toy_examples
from twinbench.core.contracts import Context
from twinbench.core.options import config_class
from twinbench.core.state import read_state, write_state
from twinbench.methods.patterns.classifiers import Svm, VoteNeighbours
from twinbench.methods.patterns.lexical import Bm25Neighbour, TfidfNeighbour
from twinbench.methods.patterns.selection.kinds import Kind
from twinbench.methods.patterns.selection.worth import KindWorths
from twinbench.methods.patterns.sps_plus import SpsPlus
from twinbench.tasks.patterns.contract import Pool
from twinbench.tasks.patterns.metrics import beta_for_coverage
from twinbench.tasks.patterns.sql import structure_of
from twinbench.tasks.patterns.types import Asked, Question

COLUMNS = ["price", "weight", "height", "colour", "origin", "maker"]
SMALL_TALK = [
    "asdf qwer",
    "tell me a joke",
    "hello",
    "How many angels can dance on a pin?",
    "what is your name",
]


def question(text, sql, database):
    return Question("", text, group="", part="train", database=database, **structure_of(sql)._asdict())


def rivers(count, seed=0):
    return [question(row["question"], row["query"], "geo") for row in toy_examples(count, seed)]


def shop():
    """30 examples without a schema. One alone uses `stock`, in a shape of its own."""
    pairs = list(permutations(COLUMNS, 2))
    listed = [
        question(f"Show the {a} of goods sorted by {b}", f"SELECT {a} FROM goods ORDER BY {b}", "shop")
        for a, b in pairs[:20]
    ]
    grouped = [
        question(f"Give the least {a} for each {b}", f"SELECT MIN({a}) FROM goods GROUP BY {b}", "shop")
        for a, b in pairs[21:]
    ]
    return [*listed, *grouped, question("Sum up the stock", "SELECT SUM(stock) FROM goods", "shop")]


def fitted(cls, known, **options):
    if cls is SpsPlus:
        options = {"vectors": "random", "dimensions": 16, "hidden": 16, "epochs": 3}
    method = cls.create(config_class(cls)(**options), Context())
    method.fit(Pool.of(known, {}))
    return method


KNOWN = rivers(100) + shop()


@pytest.fixture(scope="module", params=[SpsPlus, Svm, VoteNeighbours, Bm25Neighbour, TfidfNeighbour])
def method(request):
    return fitted(request.param, KNOWN)


def examples(method, text, database, known=KNOWN):
    return [known[position] for position in method.rank([Asked(text, None, database)], 5).nearest[0]]


@pytest.mark.parametrize("database", ["shop", None])
def test_the_set_has_the_shape_and_every_needed_column(method, database):
    found = examples(method, "Show the stock of goods sorted by maker", database)
    assert {each.database for each in found} == {"shop"}
    assert [each.pattern == KNOWN[100].pattern for each in found].count(True) == 4
    assert found[0].pattern == KNOWN[100].pattern
    assert {"column stock", "column maker"} <= {name for each in found for name in each.names}


def test_the_set_is_not_five_copies_of_one_template(method):
    found = examples(method, "How many rivers have a depth over 1000?", "geo")
    assert found[0].names == ("column depth", "table rivers")
    assert max(Counter((each.pattern, each.names) for each in found).values()) == 3


@pytest.mark.parametrize("database", ["geo", "unseen", None])
def test_small_talk_is_rejected(method, database):
    real = method.rank([Asked(each.text, None, database) for each in rivers(40, seed=1)], 1)
    other = method.rank([Asked(text, None, database) for text in SMALL_TALK], 1)
    assert other.distance.min() > beta_for_coverage(real.distance[:, 0], 0.95)


def test_neighbours_outvote_the_nearest_unless_it_is_the_question_itself():
    odd = question("Show the price of goods sorted by maker now", "SELECT MAX(price) FROM goods", "shop")
    known = [*KNOWN, odd]
    voting, plain = fitted(Bm25Neighbour, known), fitted(Bm25Neighbour, known, vote=False)
    assert examples(plain, "Show the price of goods sorted now", "shop", known)[0] == odd
    assert (
        examples(voting, "Show the price of goods sorted now", "shop", known)[0].pattern == KNOWN[100].pattern
    )
    assert examples(voting, odd.text.upper(), "shop", known)[0] == odd


@pytest.mark.parametrize("cls", [Svm, VoteNeighbours])
def test_a_known_wording_overrides_a_classifier_unless_its_model_was_stored_without_wordings(cls):
    odd = question("Show the price of goods sorted by maker now", "SELECT MAX(price) FROM goods", "shop")
    known = [*KNOWN, odd]
    method = fitted(cls, known, **({"c": 0.05} if cls is Svm else {}))
    assert examples(method, odd.text.upper(), "shop", known)[0] == odd
    method.restore({key: value for key, value in method.state().items() if key != "wordings"})
    assert examples(method, odd.text.upper(), "shop", known)[0].pattern == KNOWN[100].pattern


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_from_before_the_vote_never_votes_even_with_added_examples(saved_again):
    plain = fitted(Bm25Neighbour, KNOWN, vote=False)
    old_state = fitted(Bm25Neighbour, KNOWN[:100], vote=False).state()
    del old_state["vote"]
    old = Bm25Neighbour(config_class(Bm25Neighbour)(), Context())
    old.restore(old_state)
    if saved_again:
        new_state, old = old.state(), Bm25Neighbour(config_class(Bm25Neighbour)(), Context())
        old.restore(new_state)
    old.extend(Pool.of(KNOWN, {}), 100)
    asked = [Asked("Show the stock of goods sorted by maker")]
    assert old.rank(asked, 5).distance.tolist() == plain.rank(asked, 5).distance.tolist()


def test_a_large_database_is_served_from_its_best_and_nearest_examples():
    known = [*rivers(400), question("Sum up the flow", "SELECT SUM(flow) FROM rivers", "geo")]
    found = examples(fitted(VoteNeighbours, known), "How many rivers have a flow over 7?", "geo", known)
    assert found[0].pattern[0] == "count(*)"
    assert known[-1] in found


def test_added_examples_of_a_new_database_serve_as_a_model_of_them_alone(tmp_path):
    grown, alone = fitted(SpsPlus, KNOWN[:100]), fitted(SpsPlus, shop())
    grown.extend(Pool.of(KNOWN, {}), 100)
    write_state(grown.state(), tmp_path)
    restored = SpsPlus(grown.config, Context())
    restored.restore(read_state(tmp_path))
    texts = ["Give the least stock for each origin", "Please show the maker of goods sorted by height"]
    for text in texts:
        expected = examples(alone, text, "shop", shop())
        assert examples(restored, text, "shop")[0] == examples(grown, text, None)[0] == expected[0]
    restored.shrink(Pool.of(KNOWN[90:125], {}), np.arange(90, 125))
    assert examples(restored, texts[0], "shop", KNOWN[90:125])[0].pattern[0] == "min(_)"
    assert "stock" not in str(restored.state()["known"])


def test_worth_is_expected_similarity_and_no_answer_lowers_it():
    kinds = [Kind(("x",), "x y"), Kind(("ab",), "a b c d"), Kind(("ac",), "a b c e"), Kind(())]
    chances = np.array([0.4, 0.32, 0.28, 0])
    by_chance, by_similarity = (KindWorths(kinds, [1, 2, 1, 0], weight) for weight in (0, 1))
    assert [kind for _, kind, _ in by_chance.best_of_pool(chances, 9)] == [0, 1, 2, 1]
    assert [kind for _, kind, _ in by_similarity.best_of_pool(chances, 9)] == [1, 1, 2, 0]
    worth = 0.32 + 0.28 * 3 / 5
    assert by_similarity.best_of_pool(chances, 1)[0][0] == pytest.approx(worth, abs=1e-5)
    halved = by_similarity.best_of_pool(chances / 2 + [0, 0, 0, 0.5], 1)[0][0]
    assert halved == pytest.approx((1 - 0.5**0.25) * worth / 2, abs=1e-5)
