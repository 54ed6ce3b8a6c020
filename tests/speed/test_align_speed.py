from random import Random

import numpy as np
import pytest

from twinbench.core.contracts import Context
from twinbench.core.options import config_class
from twinbench.core.registry import find_dataset, find_method
from twinbench.core.table import Table

WIDTH, ROWS = 2000, 100


def matcher(name):
    """With no cache, so that each pair of tables is read from raw text."""
    kind = find_method(name).cls
    return kind.create(config_class(kind)(), Context(use_cache=False))


@pytest.mark.parametrize("peer", ["coma", "magneto"])
def test_gdc(peer, mirror, minilm, speedup):
    if peer == "coma":
        pytest.importorskip("valentine")
    corpus = find_dataset("gdc").adapter.load()
    # The peers take minutes for all ten studies. This one is the nearest to their mean width.
    mean_width = np.mean([len(corpus.tables[pair.left].header) for pair in corpus.pairs])
    pair = min(corpus.pairs, key=lambda pair: abs(len(corpus.tables[pair.left].header) - mean_width))
    tables = corpus.tables[pair.left], corpus.tables[pair.right]
    ours, theirs = matcher("align"), matcher(peer)

    scores, peer_scores = speedup(
        f"align beside {peer}, on a study of gdc",
        lambda: ours.score(*tables),
        lambda: theirs.score(*tables),
        target=20,
    )
    assert scores.shape == peer_scores.shape


def test_wide_tables(minilm, benchmark, finding):
    random = Random(0)
    words = [word for word in minilm.tokenizer.pieces[2000:6000] if word.isalpha()]
    header = [f"{random.choice(words)}_{random.choice(words)}_{column % 50}" for column in range(WIDTH)]
    kinds = [
        lambda: str(random.randrange(100)),
        lambda: f"{random.random():.3f}",
        lambda: random.choice(words),
        lambda: random.choice(["yes", "no"]),
    ]
    left, right = (
        Table.of([header, *([kinds[column % 4]() for column in range(WIDTH)] for _ in range(ROWS))])
        for _ in range(2)
    )
    scores = benchmark.pedantic(matcher("align").score, (left, right), rounds=1)
    finding("align: seconds for two tables of 2,000 columns", benchmark.stats.stats.min, 10, at_most=True)
    assert (scores.argmax(axis=1) == np.arange(WIDTH)).all()
