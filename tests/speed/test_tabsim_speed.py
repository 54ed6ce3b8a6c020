import copy

import numpy as np
import pytest
import torch
from speed.plain_tabsim import PlainNetwork, plain_epoch, plain_optimiser, plain_scores

from twinbench.core.contracts import Context
from twinbench.datasets.tables.pmc import Pmc
from twinbench.methods.tables.tabsim import TabSim
from twinbench.methods.tables.tabsim.config import TabSimConfig
from twinbench.methods.tables.tabsim.inputs import Reader
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.rmsprop import RmsProp
from twinbench.methods.tables.tabsim.training import train_epoch
from twinbench.tasks.tables.contract import LabelledPairs, distinct_tables, vector_scores


@pytest.fixture
def pmc(mirror, minilm):
    """An untrained TabSim, and all pairs as examples and as token ids."""
    corpus = Pmc().load()
    pairs = [(corpus.tables[pair.query], corpus.tables[pair.candidate]) for pair in corpus.pairs]
    tables, _ = distinct_tables(pairs)
    method = TabSim.create(TabSimConfig(), Context())
    torch.manual_seed(0)
    model = method.model
    model.initialise(Reader.fitted(method.config, tables), method.tabular())
    labelled = LabelledPairs(pairs, np.array([pair.label for pair in corpus.pairs]))
    return model, model.examples(labelled, "cpu"), model.reader.read(tables)


def test_training_epoch(pmc, speedup):
    model, examples, ids = pmc
    order = np.random.default_rng(0).permutation(len(examples.sides))

    def fast():
        network = copy.deepcopy(model.network)
        return train_epoch(network, RmsProp(network.parameters()), examples, order, 32)

    def plain():
        network = PlainNetwork(copy.deepcopy(model.network))
        return plain_epoch(network, plain_optimiser(network), ids, examples.sides, examples.similar, order)

    loss, plain_loss = speedup("TabSim training epoch on pmc", fast, plain, target=10, plain_rounds=3)
    # Over a whole epoch in single precision, RMSprop magnifies rounding.
    assert loss == pytest.approx(plain_loss, rel=0.05)


def test_scoring_from_token_ids(pmc, speedup):
    model, examples, ids = pmc
    plain, sides = PlainNetwork(model.network), examples.sides

    def fast():
        vectors = model.network.embed(DistinctTables.of(ids.captions, ids.cells), examples.unseen).numpy()
        return vector_scores(vectors[sides[:, 0]], vectors[sides[:, 1]], TabSim.metric)

    scores, expected = speedup(
        "TabSim scoring all pmc pairs, from token ids",
        fast,
        lambda: plain_scores(plain, ids, sides),
        target=30,
        rounds=5,
        plain_rounds=5,
    )
    # The plain network clamps the distance of identical tables to 3e-4.
    np.testing.assert_allclose(np.minimum(scores, 1 - 1e-7**0.5), expected, atol=1e-5)
