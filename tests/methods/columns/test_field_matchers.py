from importlib import metadata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from twinbench import Context, Table, UserError
from twinbench.core.options import build_config, config_class
from twinbench.core.registry import find_method
from twinbench.methods.columns.competition import assigned_first, softly_contested
from twinbench.methods.encoders.contract import MINILM
from twinbench.methods.features.assignment import assignment_weight

PEOPLE = Table.of([["last_name", "city", "age"], ["Lovelace", "London", "36"], ["Noether", "Erlangen", "53"]])
STAFF = Table.of([["Age", "LastName", "town"], ["85", "Hopper", "London"], ["53", "Noether", "Erlangen"]])
SIMILARITIES = arrays(
    float, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 1000).map(lambda each: each / 1000)
)


def matcher(name, **options):
    cls = find_method(name).cls
    return cls.create(build_config(config_class(cls), options), Context())


def without_names(table):
    return Table.of([[""] * len(table.header), *table.body])


@given(SIMILARITIES)
def test_the_best_assignment_keeps_its_scores_and_ranks_above_the_rest(similarities):
    scores = assigned_first(similarities)
    leading = np.argsort(-scores, axis=None)
    totals = similarities.ravel()[leading].cumsum()[: min(scores.shape)]
    assert np.isclose(totals, assignment_weight(similarities)).any()
    assert scores.min() >= 0


def test_soft_competition_lowers_a_pair_whose_column_has_a_better_partner():
    scores = softly_contested(np.array([[0.9, 0.6], [0.1, 0.5]]), strength=2, temperature=0.01)
    assert scores == pytest.approx(np.array([[0.9, 0.3], [-1.1, 0.4]]), abs=1e-3)


def test_the_controls_read_only_what_they_say():
    names, values = matcher("column-names"), matcher("column-values")
    assert np.array_equal(names.score(PEOPLE, STAFF), names.score(PEOPLE, Table.of([STAFF.header])))
    assert names.score(PEOPLE, STAFF)[0].argmax() == 1
    assert (names.score(without_names(PEOPLE), without_names(STAFF)) <= names.threshold).all()
    assert values.score(PEOPLE, STAFF) == pytest.approx(values.score(PEOPLE, without_names(STAFF)))
    assert values.score(PEOPLE, STAFF).argmax(axis=1).tolist() == [1, 2, 0]


def test_coma_gives_valentines_own_scores():
    from valentine import algorithms, valentine_match

    scores = matcher("coma", competition="none", delta=0.15, instance_weight=1).score(PEOPLE, STAFF)
    frames = [pd.DataFrame(table.body, columns=table.header) for table in (PEOPLE, STAFF)]
    theirs = valentine_match(frames, algorithms.Coma(use_instances=True))
    ours = {(PEOPLE.header[a], STAFF.header[b]): scores[a, b] for a, b in np.argwhere(scores)}
    assert ours == pytest.approx(
        {(key.source_column, key.target_column): each for key, each in theirs.items()}
    )


def test_coma_matches_columns_without_names_by_their_values():
    scores = matcher("coma").score(without_names(PEOPLE), without_names(STAFF))
    assert scores.argmax(axis=1).tolist() == [1, 2, 0]


def test_a_missing_valentine_is_named_with_its_extra(monkeypatch):
    def version(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", version)
    with pytest.raises(UserError, match=r"\.\[valentine\]"):
        matcher("similarity-flooding")


def test_magneto_writes_a_column_as_its_authors_do(minilm):
    magneto = matcher("magneto", encoder=MINILM, values=4)
    column = ("Stage", *["PartOne"] * 9, *["b-2"] * 9, "NA", "Not Reported", "c", "d", "e", "f")
    assert (
        magneto.text(column)
        == "[CLS]Column: Stage[SEP]Type: categorical[SEP]Values: b 2[SEP]d[SEP]part one[SEP]"
    )


def test_magneto_scores_equal_names_1_but_not_missing_ones(minilm):
    magneto = matcher("magneto", encoder=MINILM)
    assert magneto.score(PEOPLE, STAFF)[2, 0] == 1
    assert magneto.score(without_names(PEOPLE), without_names(STAFF))[0].max() < 0.99
