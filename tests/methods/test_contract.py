import random

import pytest

from support.toy import Letters, Overlap
from twinbench.core import registry
from twinbench.running.grid import option_names
from twinbench.testing import ContractViolation, check_method

QUICK = {"vectors": "random", "epochs": 1}
PRETRAINED = (
    "minilm",
    "encoder",
    "hybrid",
    "sketch",
    "columns",
    "d3l",
    "starmie-mini",
    "encoder-nn",
    "masked-nn",
)


@pytest.mark.parametrize("name", registry.methods().entries)
def test_every_registered_method_keeps_the_contract(name, request):
    method = registry.find_method(name)
    if name in PRETRAINED:
        request.getfixturevalue("minilm")
    assert method.cls.task == registry.methods().entries[name].task
    check_method(name, **{key: value for key, value in QUICK.items() if key in option_names(method)})


class Lopsided(Overlap):
    def score(self, pairs):
        return [len(query.caption) for query, _ in pairs]


class Relative(Overlap):
    def score(self, pairs):
        return [score / len(pairs) for score in super().score(pairs)]


class Unseeded(Overlap):
    def fit(self, train, validation):
        self.offset = random.SystemRandom().random() * 1000


class Forgetful(Overlap):
    def state(self):
        return {"offset": 0.0}


class Inconsistent(Letters):
    def score(self, pairs):
        return super().score(pairs) + 1


@pytest.mark.parametrize(
    ("method", "said"),
    [
        (Lopsided, "swap sides"),
        (Relative, "alone"),
        (Unseeded, "same seed"),
        (Forgetful, "saved"),
        (Inconsistent, "vectors"),
        (Letters, "in Russian"),
    ],
)
def test_the_contract_test_catches(method, said):
    with pytest.raises(ContractViolation, match=said):
        check_method(method)
