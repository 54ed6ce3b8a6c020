"""`align` on small synthetic tables, written as "header; row; row"."""

import numpy as np
import pytest

from twinbench.core.contracts import Config, Context
from twinbench.core.registry import find_dataset
from twinbench.core.table import Table
from twinbench.methods.columns.align import Align, network
from twinbench.methods.columns.align.network import Scorer
from twinbench.methods.columns.align.reading import load_lexicon
from twinbench.methods.columns.align.training.fitting import FitSettings, examples_of, fit_scorer
from twinbench.methods.columns.align.training.synthetic import disguised_corpus
from twinbench.methods.columns.align.training.validation import chances, metrics, out_of_fold

PEOPLE = "dob,surname,zip,sex; 1980-01-02,Moss,10001,F; 1975-03-04,Ray,94110,M; 1990-05-06,Lind,60601,F"
OTHER_PEOPLE = (
    "Birth date,Last name,Postal code,Gender; 07/08/1985,Okoro,30301,male; 09/10/1969,Diaz,73301,female; "
    "11/12/2001,Wu,98101,male"
)
# In each, the columns match in order.
MATCHING = {
    "synonyms": (PEOPLE, OTHER_PEOPLE),
    "no rows": (PEOPLE.split(";")[0], OTHER_PEOPLE.split(";")[0]),
    "abbreviations": (
        "qty,cust_name,amt,addr; 3,Ann Lee,12.50,12 High St; 1,Bo Chan,99.00,4 Elm Road",
        "Quantity,Customer name,Amount,Address; 2,Di Fox,41.10,7 Mill Lane; 5,Ed Kay,7.99,221 Baker Street",
    ),
    "yes and no": (
        "is_smoker,is_pregnant,is_diabetic; yes,yes,no; yes,no,no; yes,no,yes",
        "smoker,pregnant,diabetic; yes,no,yes; no,yes,yes; no,yes,yes",
    ),
    "equal names with each other's values": (
        "origin,destination; LHR,JFK; CDG,SFO; AMS,ORD",
        "origin,destination; JFK,LHR; SFO,CDG; ORD,AMS",
    ),
    "no headers": (
        ",; Danube,K7731; Rhine,K2208; Volga,K9154; Loire,K4410",
        ",; Volga,K9154; Danube,K7731; Loire,K4410; Tagus,K6003",
    ),
    "Russian": (
        "город,население; Москва,13000000; Казань,1300000; Омск,1100000",
        "Город,Население (чел.); Тверь,420000; Пермь,1030000; Сочи,440000",
    ),
    "Chinese": ("人口,省份; 1100,湖北省; 2100,四川省", "常住人口,所属省份; 950,江苏省; 1200,浙江省"),
}


def table(text):
    return Table.of(row.strip().split(",") for row in text.split(";"))


@pytest.fixture(scope="module")
def align(minilm):
    return Align.create(Config(), Context())


@pytest.mark.parametrize("case", MATCHING)
def test_it_declares_the_true_matches_and_no_others(align, case):
    left, right = map(table, MATCHING[case])
    scores = align.score(left, right)
    assert ((scores > align.threshold) == np.eye(len(scores))).all()
    assert ((scores >= 0) & (scores <= 1)).all()
    np.testing.assert_allclose(align.score(right, left), scores.T, atol=1e-5)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("is_smoker", "yes", "no"), ("diabetic", "yes", "no")),
        (("children", "1", "2"), ("rooms", "1", "2")),
        (("start date", "2020-01-02", "2020-03-04"), ("end date", "2020-02-02", "2020-06-04")),
        (("min price", "4.5", "7.0"), ("max price", "5.5", "8.0")),
        (("q1", "2", "5"), ("q4", "2", "5")),
        (("", "", ""), ("", "", "")),
    ],
)
def test_the_column_left_over_is_no_match(align, ours, theirs):
    left, right = (table("id,team,{}; P1,red,{}; P2,blue,{}".format(*last)) for last in (ours, theirs))
    scores = align.score(left, right)
    assert (scores.diagonal() > align.threshold).tolist() == [True, True, False]


def test_the_order_of_rows_makes_no_difference(align):
    left, right = table(PEOPLE), table(OTHER_PEOPLE)
    assert (align.score(Table.of([left.header, *left.body[::-1]]), right) == align.score(left, right)).all()


def test_wide_tables_are_scored_in_blocks_with_the_same_result(align, monkeypatch):
    left, right = table(PEOPLE), table(OTHER_PEOPLE)
    whole = align.score(left, right)
    monkeypatch.setattr(network, "_PAIRS_AT_ONCE", 4)
    np.testing.assert_allclose(align.score(left, right), whole, atol=1e-5)


def test_training_learns_from_disguised_tables(align, tmp_path):
    tables = [
        Table.of([*each.rows, *each.body]) for each in find_dataset("demo").adapter.load().tables.values()
    ]
    examples = examples_of(disguised_corpus(tables, 40, load_lexicon()), align.profile)
    fits = []

    def fit(sources):
        settings = FitSettings(evidence_units=2, verdict_units=1, iterations=20)
        scorer = fit_scorer(sources, list(examples[0].similarities), settings)
        fits.append((scorer, {origin for each in sources[0] for origin in each.origins}))
        return scorer

    scored = out_of_fold({"made": examples}, {"made": examples}, fit)["made"]
    assert len(scored) == len(examples)
    assert metrics(scored, 0.5)["recall_at_truth"] > 0.7
    for example, scores in scored:
        unseen = [scorer for scorer, seen in fits if seen.isdisjoint(example.origins)]
        assert any((chances(scorer, example) == scores).all() for scorer in unseen)

    scorer = fits[0][0]
    assert scorer.evidence.linear[len(examples[0].traits) :].min() >= 0
    scorer.write(tmp_path / "scorer.npz")
    assert (chances(Scorer.read(tmp_path / "scorer.npz"), examples[0]) == chances(scorer, examples[0])).all()
