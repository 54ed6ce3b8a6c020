"""Preparing each table once a batch, beside preparing both tables for each pair.

What bounds both ratios is how often a table recurs: the gain on preparation is at most the number of table
slots over the number of distinct tables, and the work on each pair is the same on both sides. Beyond that,
google-fusion looks each distinct word up once a batch, not once for each time that it occurs.
"""

import pytest

from support.plain_tables import plain_google_fusion, plain_jaccard
from twinbench.core.contracts import Config, Context
from twinbench.datasets.tables.arxiv import Arxiv
from twinbench.methods.tables.google_fusion import GoogleFusion
from twinbench.methods.tables.jaccard import Jaccard
from twinbench.methods.tables.word_sums import WordVectorConfig


@pytest.fixture(scope="module")
def pairs(mirror):
    corpus = Arxiv().load()
    return [(corpus.tables[pair.query], corpus.tables[pair.candidate]) for pair in corpus.pairs]


def test_jaccard(pairs, speedup):
    method = Jaccard.create(Config(), Context(use_cache=False))
    fast, plain = speedup(
        "jaccard, all arxiv pairs",
        lambda: method.score(pairs),
        lambda: [plain_jaccard(*pair) for pair in pairs],
        target=2,
        rounds=20,
        plain_rounds=20,
    )
    assert fast == pytest.approx(plain)


def test_google_fusion(pairs, minilm, speedup):
    method = GoogleFusion.create(WordVectorConfig(), Context())
    method.context = Context(use_cache=False)
    fast, plain = speedup(
        "google-fusion, all arxiv pairs",
        lambda: method.score(pairs),
        lambda: [plain_google_fusion(*pair, method.vectors) for pair in pairs],
        target=2,
        plain_rounds=3,
    )
    assert fast == pytest.approx(plain, abs=1e-5)
