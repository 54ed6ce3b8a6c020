from random import Random

import numpy as np
import pytest

from twinbench.core.contracts import Context
from twinbench.core.options import config_class
from twinbench.core.registry import find_dataset, find_method
from twinbench.core.table import Table

WIDTH, ROWS = 2000, 100


def matcher(name, use_cache=False):
    kind = find_method(name).cls
    return kind.create(config_class(kind)(), Context(use_cache=use_cache))


@pytest.fixture(scope="module")
def studies(mirror):
    """The pairs of tables of gdc, the one nearest to their mean width first."""
    corpus = find_dataset("gdc").adapter.load()
    pairs = [(corpus.tables[pair.left], corpus.tables[pair.right]) for pair in corpus.pairs]
    mean_width = np.mean([len(study.header) for study, _ in pairs])
    return sorted(pairs, key=lambda pair: abs(len(pair[0].header) - mean_width))


@pytest.mark.parametrize("peer", ["coma", "magneto"])
def test_one_study_from_raw_text(peer, studies, minilm, speedup):
    if peer == "coma":
        pytest.importorskip("valentine")
    ours, theirs = matcher("align"), matcher(peer)
    scores, peer_scores = speedup(
        f"align beside {peer}, one study of gdc",
        lambda: ours.score(*studies[0]),
        lambda: theirs.score(*studies[0]),
        target=20,
    )
    assert scores.shape == peer_scores.shape


def test_all_studies(studies, minilm, speedup):
    """As on the board, `align` reads the common target once. COMA can't, so one study stands for each."""
    pytest.importorskip("valentine")
    coma = matcher("coma")

    def run_align():
        align = matcher("align", use_cache=True)
        return [align.score(*pair) for pair in studies]

    scores, peer_scores = speedup(
        "align beside coma, all of gdc",
        run_align,
        lambda: coma.score(*studies[0]),
        target=20,
        plain_scale=len(studies),
    )
    assert scores[0].shape == peer_scores.shape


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
