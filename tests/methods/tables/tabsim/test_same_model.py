"""The fast network beside the plain one, in double precision, so that rounding hides nothing."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from speed import plain_tabsim as plain

from support.tabsim import small, topic_pairs
from twinbench.methods.tables.tabsim import TabSim, TabSimC, TabSimL
from twinbench.methods.tables.tabsim.inputs import Reader
from twinbench.methods.tables.tabsim.network.siamese import WordRows, contrastive_loss
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.kernels import KerasDense
from twinbench.methods.tables.tabsim.shortcuts.lstm import BiLstm, Prefixes
from twinbench.methods.tables.tabsim.shortcuts.rmsprop import RmsProp
from twinbench.methods.tables.tabsim.training import train_epoch
from twinbench.tasks.tables.contract import vector_scores

VARIANTS = pytest.mark.parametrize(
    ("cls", "options"),
    [(TabSim, {}), (TabSim, {"pooling": "mean"}), (TabSim, {"caption": False}), (TabSimL, {}), (TabSimC, {})],
)


def both_networks(cls, options):
    method, labelled = small(cls, **options), topic_pairs(24)
    torch.manual_seed(0)
    model = method.model
    model.initialise(Reader.fitted(method.config, labelled.tables), method.tabular())
    fast, examples = model.network.double(), model.examples(labelled, "cpu")
    examples = replace(examples, unseen=WordRows(*(rows.double() for rows in examples.unseen)))
    return fast, plain.PlainNetwork(fast), examples, model.reader.read(labelled.tables)


@VARIANTS
def test_loss_and_gradients_match(cls, options):
    fast, slow, examples, ids = both_networks(cls, options)
    vectors = fast(examples.tables.select(examples.sides.ravel()), examples.unseen)
    loss = contrastive_loss(vectors.unflatten(0, (-1, 2)), examples.similar)
    expected = plain.plain_loss(slow(*plain.pair_ids(ids, examples.sides)), examples.similar)
    torch.testing.assert_close(loss, expected, rtol=1e-12, atol=0)

    gradients = torch.autograd.grad(loss, list(fast.parameters()))
    expected.backward()
    # A network whose weights are the fast gradients gives them in the plain layout.
    holder = copy.deepcopy(fast)
    for weight, gradient in zip(holder.parameters(), gradients, strict=True):
        weight.data = gradient.to_dense()
    for weight, gradient in zip(slow.parameters(), plain.PlainNetwork(holder).parameters(), strict=True):
        if weight.requires_grad:
            torch.testing.assert_close(gradient.data, weight.grad, rtol=1e-8, atol=1e-13)


@VARIANTS
def test_weights_and_scores_match_after_training(cls, options):
    fast, slow, examples, ids = both_networks(cls, options)
    order = np.arange(24)
    train_epoch(fast, RmsProp(fast.parameters()), examples, order, 5)
    plain.plain_epoch(slow, plain.plain_optimiser(slow), ids, examples.sides, examples.similar, order, 5)

    trained = plain.PlainNetwork(fast).state_dict()
    for name, expected in slow.state_dict().items():
        if expected.is_floating_point():
            torch.testing.assert_close(trained[name], expected, rtol=0, atol=1e-9, msg=name)
    left, right = fast.embed(examples.tables, examples.unseen).numpy()[examples.sides.T]
    scores = np.minimum(vector_scores(left, right, cls.metric), 1 - 1e-7**0.5)
    np.testing.assert_allclose(scores, plain.plain_scores(slow, ids, examples.sides), atol=1e-8)


def test_a_large_dense_layer_equals_torchs_in_single_precision():
    torch.manual_seed(0)
    dense, rows, pull = KerasDense(200, 400), torch.randn(150, 200, requires_grad=True), torch.randn(150, 400)
    torch.nn.init.normal_(dense.bias)
    outputs = dense(rows), torch.nn.functional.linear(rows, dense.weight, dense.bias)
    gradients = [torch.autograd.grad(each, [rows, dense.weight, dense.bias], pull) for each in outputs]
    torch.testing.assert_close(*outputs, rtol=0, atol=1e-4)
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-4)


def test_lazy_steps_equal_dense_ones_after_long_idleness():
    torch.manual_seed(0)
    lazy = torch.randn(40, 3, requires_grad=True)
    dense = lazy.detach().clone().requires_grad_()
    optimiser, oracle = RmsProp([lazy]), torch.optim.RMSprop([dense], lr=1e-3, alpha=0.9, eps=1e-7)
    for step in range(1001):
        rows = torch.arange(40) if step % 1000 == 0 else torch.randperm(30)[:3]
        pull = torch.randn(len(rows), 3)
        oracle.zero_grad()
        for weights in (lazy, dense):
            (torch.nn.functional.embedding(rows, weights, sparse=weights is lazy) * pull).sum().backward()
        optimiser.step()
        oracle.step()
    torch.testing.assert_close(lazy, dense, rtol=0, atol=2e-6)


@given(arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 3)))
def test_shared_prefixes_give_torchs_states_and_gradients(sequences):
    torch.manual_seed(0)
    lstm, items = BiLstm(3, 4).double(), torch.randn(4, 3, dtype=torch.float64, requires_grad=True)
    states = lstm(items, sequences)
    expected = plain.PlainBiLstm(lstm)(items[sequences], torch.as_tensor(sequences != 0))
    torch.testing.assert_close(states, expected)
    pull = torch.randn_like(states)
    torch.testing.assert_close(*(torch.autograd.grad(each, items, pull) for each in (states, expected)))


def test_a_prefix_is_one_node_and_padding_none():
    tree = Prefixes.of(np.array([[1, 2, 1, 0], [1, 3, 1, 0], [1, 0, 0, 0]]))
    assert [level.stop - level.start for level in tree.levels] == [2, 4, 4]


@given(arrays(np.int64, (4, 2, 3, 2), elements=st.integers(0, 2)), st.lists(st.integers(0, 3), min_size=1))
def test_distinct_parts_rebuild_the_tables(cells, positions):
    captions = cells[:, 0, 0]
    parts = DistinctTables.of(captions, cells).select(np.array(positions))
    assert np.array_equal(parts.cells[parts.columns[parts.tables[parts.occurrences]]], cells[positions])
    assert np.array_equal(parts.captions[parts.table_captions[parts.occurrences]], captions[positions])
    assert parts.column_counts().sum() == 2 * len(positions)
    for rows in (parts.captions, parts.cells, parts.columns):
        assert len(np.unique(rows, axis=0)) == len(rows)
        assert not rows[0].any()
