from pathlib import Path

import pytest

from twinbench.core import source
from twinbench.core.registry import find_method
from twinbench.running.corpora import load_dataset
from twinbench.running.plan import Plan
from twinbench.running.request import Request


def code():
    source.source_digest.cache_clear()
    return Plan(find_method("jaccard"), load_dataset("demo"), Request("jaccard", "demo")).record.code


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("running/job.py", True),
        ("running/machine.py", True),
        ("tables/splits.py", True),
        ("tables/evaluation.py", True),
        ("features/tokens.py", True),
        ("core/progress.py", False),
        ("tabsim/method.py", False),
    ],
)
def test_the_digest_covers_what_decides_a_score_and_no_more(monkeypatch, file, counts):
    before, read = code(), source.read_source
    with monkeypatch.context() as patch:
        patch.setattr(source, "read_source", lambda path: read(path) + "#" * Path(path).match(file))
        assert (code() != before) == counts
    assert code() == before
