import numpy as np
import pytest

from support.exports import families
from support.toy_lakes import made
from twinbench.core.errors import UserError
from twinbench.core.registry import methods
from twinbench.methods.search.adapters import retriever_for
from twinbench.methods.search.expanded import Expanded

MEMBERS = 12


@pytest.mark.parametrize("name", ["bm25", "jaccard"])
def test_neighbours_bring_in_more_of_a_family_for_any_retriever(name):
    lake, plain = families(20, MEMBERS), made(methods().load(name))

    def precision(retriever):
        retriever.index(lake)
        found = retriever.search(lake[::7], MEMBERS)
        assert [hits.positions[0] for hits in found] == list(range(0, len(lake), 7))
        return np.mean([hits.positions // MEMBERS == 7 * row // MEMBERS for row, hits in enumerate(found)])

    unexpanded = precision(plain if name == "bm25" else retriever_for(plain))
    assert precision(made(Expanded, retriever=name)) > unexpanded + 0.01


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"retriever": "majority"}, "can't be expanded"),
        ({"retriever": "expanded"}, "can't be expanded"),
        ({"options": ["k2=1"]}, "option of bm25"),
        ({"options": ["k1=-1"]}, "Bad option k1"),
    ],
)
def test_what_cannot_be_expanded_is_refused(options, said):
    with pytest.raises(UserError, match=said):
        made(Expanded, **options)
