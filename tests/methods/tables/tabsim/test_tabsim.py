import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from support.tabsim import small, topic_pairs
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.tables.tabsim import TabSim, TabSimC, TabSimL, model
from twinbench.methods.tables.tabsim.network import siamese
from twinbench.methods.tables.tabsim.network.siamese import contrastive_loss
from twinbench.methods.tables.tabsim.training import batches
from twinbench.methods.word_vectors.vector_kinds import ListedVectors
from twinbench.tasks.tables.contract import LabelledPairs

NOTHING = LabelledPairs([], np.zeros(0, bool))
GRID = [["river", "gear", "lake"], ["tide", "", "bolt axle"], ["delta", "valve", "shore"]]
EVERY_VARIANT = pytest.mark.parametrize("cls", [TabSim, TabSimL, TabSimC])


def fitted(cls=TabSim, context=None, **options):
    method = small(cls, context, **options)
    method.fit(topic_pairs(24), NOTHING)
    return method


def distance(method, left, right):
    return 1 - method.score([(left, right)])[0]


@EVERY_VARIANT
def test_learns_topics_of_new_tables(cls):
    method, unseen = small(cls, epochs=10, caption=False, batch_size=16), topic_pairs(80, seed=1)
    method.fit(topic_pairs(96), NOTHING)
    assert roc_auc_score(unseen.labels, method.score(unseen.pairs)) > 0.9


@EVERY_VARIANT
def test_the_content_stays_alive_beside_the_caption(cls):
    epochs, unseen = [], topic_pairs(80, seed=1)
    context = Context(on_epoch=lambda epoch, most, values: epochs.append(values))
    method = small(cls, context, epochs=8, batch_size=16)
    method.fit(topic_pairs(96), NOTHING)
    left, right = (method.embed(side)[:, -100:] for side in zip(*unseen.pairs, strict=True))
    if cls is not TabSimC:  # a convolution learns positions, and needs more than 48 tables
        assert roc_auc_score(unseen.labels, method.compare(left, right)) > 0.9
    # Alive, and at a scale that counts beside the margin.
    assert 0.2 < np.linalg.norm(left - right, axis=1)[~unseen.labels].mean() < 2
    assert min(epoch["live_units"] for epoch in epochs) > 80
    assert max(epoch["zero_tables"] for epoch in epochs) < 0.1


def test_a_dead_branch_shows_in_the_log():
    class Dead(TabSim):
        def tabular(self):
            module = super().tabular()
            module.table_mlp.norm.bias.data -= 100
            return module

    epochs = []
    method = Dead.create(small().config, Context(on_epoch=lambda epoch, most, values: epochs.append(values)))
    method.fit(topic_pairs(24), topic_pairs(8, seed=1))
    assert (epochs[0]["live_units"], epochs[0]["zero_tables"]) == (0, 1)


def test_batches_are_even_and_within_their_size():
    assert [len(batch) for batch in batches(np.arange(65), 32)] == [22, 22, 21]


def test_the_loss_is_equation_4_and_survives_identical_tables():
    vectors = torch.tensor([[[0, 0], [0.3, 0.4]], [[0, 0], [0, 0.2]], [[0, 0], [3, 4]], [[1, 1], [1, 1]]])
    loss = contrastive_loss(vectors.requires_grad_(), torch.tensor([True, False, False, True]))
    loss.backward()
    assert loss.item() == pytest.approx((0.5**2 / 2 + 0.8**2 / 2) / 4, abs=1e-6)
    assert vectors.grad.isfinite().all()


def test_stops_early_and_keeps_the_best_epoch():
    train, losses = topic_pairs(24), []
    contrary = LabelledPairs(train.pairs, ~train.labels)
    context = Context(on_epoch=lambda epoch, epochs, values: losses.append(values["validation_loss"]))
    method = small(context=context, epochs=50, patience=2)
    method.fit(train, contrary)
    best = int(np.argmin(losses)) + 1
    assert len(losses) == best + 2 < 50
    assert np.array_equal(method.embed(train.tables), fitted(epochs=best).embed(train.tables))


def test_the_seed_alone_decides_the_model():
    tables, before = topic_pairs(8, seed=1).tables, torch.get_rng_state()
    first, again, other = (fitted(context=Context(seed=seed)).embed(tables) for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("reordered", [[GRID[2], GRID[0], GRID[1]], [row[::-1] for row in GRID]])
def test_only_mean_pooling_ignores_order(reordered):
    tables = Table.of(GRID), Table.of(reordered)
    moved = {}
    for pooling in ("mean", "concat"):
        method = fitted(pooling=pooling)
        # Attention starts out nearly uniform, which hides order from any pooling: sharpen it.
        encoder = method.model.network.tabular
        for attention in (encoder.cell_attention, encoder.column_attention):
            attention.weight.data *= 1000
        moved[pooling] = distance(method, *tables)
    assert moved["mean"] < 1e-5
    assert moved["concat"] > 1e-3


def test_a_vertical_table_is_turned_before_it_is_cropped():
    grid = [[f"{row}x{column}" for column in range(7)] for row in range(6)]
    upright, turned = small(), small(orientation="vertical")
    train = topic_pairs(24)
    upright.fit(train, NOTHING)
    sideways = [tuple(Table(table.caption, table.columns) for table in pair) for pair in train.pairs]
    turned.fit(LabelledPairs(sideways, train.labels), NOTHING)
    assert np.array_equal(upright.embed([Table.of(grid)]), turned.embed([Table.of(zip(*grid, strict=True))]))


def test_only_the_crop_is_read():
    method = fitted(rows=2, columns=2)
    table = Table.of([["a b c d", "e"], ["f", "g"]], "word " * 12)
    larger = Table.of([["a b c d x", "e", "x"], ["f", "g", "x"], ["x", "x", "x"]], "word " * 12 + "x")
    assert distance(method, table, larger) < 1e-6
    assert distance(method, table, Table.of([["a b c x", "e"], ["f", "g"]], table.caption)) > 1e-5


def test_the_caption_can_be_left_out():
    tables = Table.of(GRID, "river basin"), Table.of(GRID, "gear lever")
    assert distance(fitted(caption=False), *tables) < 1e-6
    assert distance(fitted(), *tables) > 1e-3


def test_an_unseen_word_gets_its_pretrained_vector():
    method = small()
    vectors = np.random.default_rng(0).normal(size=(2, 7)).astype(np.float32)
    method.model.vectors = ListedVectors(["fjord", "firth", "cog"], vectors[[0, 0, 1]])
    method.fit(topic_pairs(24), topic_pairs(8, seed=1))
    fjord, firth, cog = (Table.of([[word]], word) for word in ("fjord", "firth", "cog"))
    assert distance(method, fjord, firth) < 1e-6
    assert distance(method, fjord, cog) > 0.1


def test_validation_words_stay_out_of_the_vocabulary():
    method, table = small(), Table.of([["fjord"]], "fjord")
    method.fit(topic_pairs(24), LabelledPairs([(table, table)], np.array([True])))
    assert "river" in method.model.reader.cell_words.words
    assert "fjord" not in method.model.reader.cell_words.words + method.model.reader.caption_words.words


@EVERY_VARIANT
def test_embeddings_ignore_the_batch_and_survive_saving(cls, monkeypatch):
    method = fitted(cls)
    tables = [*topic_pairs(12, seed=1).tables, Table.of([[""]]), Table.of([["東京", "Αθήνα"]], "новый")]
    together = method.embed(tables)
    restored = cls(method.config, Context())
    restored.restore(method.state())
    assert np.array_equal(restored.embed(tables), together)
    np.testing.assert_allclose([method.embed([table])[0] for table in tables], together, atol=1e-5)
    monkeypatch.setattr(model, "_TABLES_AT_ONCE", 5)
    monkeypatch.setattr(siamese, "_CELL_SLOTS_AT_ONCE", 60)
    np.testing.assert_allclose(method.embed(tables), together, atol=1e-5)
    assert method.embed([]).shape == (0, 200)


@EVERY_VARIANT
def test_trains_through_batches_without_words(cls):
    empty, full = Table.of([[""]]), Table.of(GRID)
    method = small(cls, batch_size=1, rows=1, columns=1)
    method.fit(LabelledPairs([(empty, empty), (empty, full)], np.array([True, False])), NOTHING)
    assert np.isfinite(method.embed([empty, full])).all()


def test_training_tables_without_words_are_refused():
    with pytest.raises(UserError, match="no words"):
        small().fit(LabelledPairs([(Table.of([["-"]]), Table.of([[""]]))], np.array([True])), NOTHING)
