from itertools import permutations

import numpy as np
import pytest
import torch

from support.plain_sps import PlainSps, assert_same_matches
from support.toy_questions import correct, fitted, toy_questions
from twinbench.methods.patterns.encoding import WordSequences, one_hot_constituents
from twinbench.methods.patterns.sps import AcceptAll, Sps, SpsConfig
from twinbench.methods.patterns.sps.clusters import LexicalClusters
from twinbench.methods.patterns.sps.network import PaddedQuestions, QuestionEncoder, all_pairs_loss
from twinbench.tasks.patterns.contract import NO_MATCH, Pool
from twinbench.tasks.patterns.types import pattern_distance

KNOWN, ASKED = toy_questions(240), toy_questions(60, seed=1)
TEXTS = [text for text, _ in ASKED]


def test_encoder_gives_the_states_and_gradients_of_a_plain_lstm():
    sequences = WordSequences([list("abca"), list("b"), [], list("ddabcde"), list("ceab")])
    encoder = QuestionEncoder(6, 5, 0).double()
    encoder.initialise(torch.Generator().manual_seed(0))
    table = torch.tensor(np.random.default_rng(0).normal(size=(5, 6)), requires_grad=True)
    batch = PaddedQuestions.of(sequences, np.arange(5), torch.device("cpu"))

    fast = encoder(table[batch.words], batch)
    rows = zip(sequences.ids, sequences.lengths, strict=True)
    plain = torch.stack([encoder.lstm(table[ids[:n]])[0][-1] if n else torch.zeros(5) for ids, n in rows])

    torch.testing.assert_close(fast, plain)
    inputs, weights = [table, *encoder.lstm.parameters()], torch.arange(25).view(5, 5)
    torch.testing.assert_close(
        *(torch.autograd.grad((each * weights).sum(), inputs) for each in (fast, plain))
    )


def test_loss_is_the_mean_squared_error_against_sqlsd_over_all_pairs():
    patterns = [("a", "a", "0"), ("a", "b", "1"), ("b", "a", "1"), ("a", "a", "0")]
    vectors = torch.tensor([[0.0, 1], [1, 1], [-0.5, 0.2], [0, 1]], dtype=torch.float64, requires_grad=True)
    errors = [
        ((vectors[i] - vectors[j]).norm() - pattern_distance(patterns[i], patterns[j])) ** 2
        for i, j in permutations(range(4), 2)
    ]
    plain = torch.stack(errors).mean()

    fast = all_pairs_loss(vectors, torch.tensor(one_hot_constituents(patterns)).double())

    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(*(torch.autograd.grad(loss, vectors) for loss in (fast, plain)))


@pytest.mark.parametrize("options", [{}, {"clusters": 1}, {"tune_vectors": False}])
def test_matches_are_those_of_the_network_run_on_each_pair(options):
    method = fitted(Sps, KNOWN, **options)
    matches = method.match(TEXTS[:20])
    assert_same_matches(
        matches.nearest, matches.distance, PlainSps(method, Pool(KNOWN)).distances(TEXTS[:20])
    )


def test_training_finds_the_pattern():
    before, _ = correct(fitted(Sps, KNOWN, epochs=1, clusters=1), KNOWN, ASKED)
    after, _ = correct(fitted(Sps, KNOWN, epochs=15, clusters=1, learning_rate=0.02), KNOWN, ASKED)
    assert before.mean() < 0.7
    assert after.mean() > 0.9


def test_clusters_divide_the_pool_and_hold_their_own_questions():
    candidates = fitted(Sps, KNOWN, clusters=6).candidates(Pool(KNOWN).texts)
    assert all(position in members for position, members in enumerate(candidates))
    clusters = {tuple(members) for members in candidates}
    assert len(clusters) == 6
    assert sum(map(len, clusters)) == len(KNOWN)


def test_a_cluster_whose_examples_were_all_removed_gives_way_to_the_next():
    method, pool = fitted(Sps, KNOWN, clusters=6), Pool(KNOWN)
    [removed] = method.candidates(TEXTS[:1])
    kept = np.setdiff1d(np.arange(len(pool)), removed)
    method.shrink(Pool((pool.texts[position], pool.patterns[position]) for position in kept), kept)
    found = method.match(TEXTS).nearest
    assert NO_MATCH not in found
    assert all(position in members for position, members in zip(found, method.candidates(TEXTS), strict=True))


def test_one_cluster_is_the_whole_pool():
    [members] = fitted(Sps, KNOWN, clusters=1).candidates(["anything"])
    assert members.tolist() == list(range(len(KNOWN)))


@pytest.mark.filterwarnings("error")
def test_a_pool_smaller_than_k():
    method = fitted(Sps, KNOWN[:3] * 2, clusters=500, frequency_cutoff=0)
    hits, distance = correct(method, KNOWN[:3] * 2, KNOWN[:3])
    assert hits.all()
    assert not distance.any()


def test_only_words_seen_over_the_cutoff_shape_the_clusters():
    questions = [["who", "won"]] * 2 + [["who", "lost"]] + [["when"]] * 3
    clusters = LexicalClusters.fit(questions, 5, 2, np.random.default_rng(0))
    assert clusters.state()["words"] == ["when", "who"]
    won, lost, when = clusters.nearest([["who", "won"], ["who", "who", "lost"], ["when", "won"]])
    assert won == lost != when


def test_sizes_are_the_papers_on_wikisql_and_shrink_with_the_pool():
    assert SpsConfig().sizes(56_000) == (1024, 500, 50)
    assert SpsConfig().sizes(3000) == (102, 50, 5)
    assert SpsConfig().sizes(1) == (32, 1, 1)
    assert SpsConfig(batch_size=8, clusters=9, frequency_cutoff=0).sizes(56_000) == (8, 9, 0)


def test_a_question_without_words_has_no_match():
    assert fitted(Sps, KNOWN).match(["", " ?! "]).nearest.tolist() == [NO_MATCH, NO_MATCH]


def test_words_unseen_in_training_keep_their_own_vectors():
    first, second = fitted(Sps, KNOWN).embed(["zither", "quince"])
    assert np.abs(first - second).max() > 1e-3


def test_accept_all_is_the_same_model():
    assert (AcceptAll.same_fit_as, AcceptAll.rejects, Sps.rejects) == (Sps, False, True)
    np.testing.assert_array_equal(*(fitted(cls, KNOWN).match(TEXTS).distance for cls in (Sps, AcceptAll)))
