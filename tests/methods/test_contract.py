import random

import pytest

from support.quick import quick_options
from support.toy import Letters, Overlap
from twinbench.core import registry
from twinbench.testing import ContractViolation, check_method


@pytest.mark.parametrize("name", registry.methods().entries)
def test_every_registered_method_keeps_the_contract(name, request):
    assert registry.find_method(name).cls.task == registry.methods().entries[name].task
    check_method(name, **quick_options(name, request))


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
