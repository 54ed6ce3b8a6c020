import numpy as np
import pytest
import torch

from support.toy_questions import correct, fitted, toy_questions
from twinbench.core.contracts import Context
from twinbench.methods.patterns.linking import link
from twinbench.methods.patterns.sps_plus import SpsPlus, SpsPlusConfig
from twinbench.methods.patterns.sps_plus.forward import TrainedNetwork
from twinbench.methods.patterns.sps_plus.muon import Muon
from twinbench.methods.patterns.sps_plus.network import PatternNetwork, TokenTensors
from twinbench.methods.patterns.sps_plus.reading import Questions, form_of
from twinbench.methods.patterns.training import weights_of
from twinbench.methods.word_vectors.vector_kinds import RandomVectors
from twinbench.tasks.patterns.contract import NO_MATCH, Pool
from twinbench.tasks.patterns.types import Asked, Schema

KNOWN, ASKED = toy_questions(300), toy_questions(100, seed=1)
TEXTS = [text for text, _ in ASKED]


@pytest.fixture(scope="module")
def method():
    return fitted(SpsPlus, KNOWN, epochs=6, hidden=32)


def read(*texts, schema=None):
    return Questions([link(Asked(text, schema), 64) for text in texts])


def test_tokens_keep_signs_and_whole_numbers():
    assert read("Was Oslo's yield >= 1,204.5?").words == [
        "was",
        "oslo",
        "'",
        "s",
        "yield",
        ">",
        "=",
        "1,204.5",
        "?",
    ]


def test_shapes_tell_case_numbers_and_spacing_apart():
    forms = [form_of(token) for token in ["of", "Oslo", "A", "NATO", "1998", "7", "4,200", "0.5", "<", "山"]]
    assert forms == [
        "lower",
        "capitalised",
        "capitalised",
        "capitals",
        "year",
        "small",
        "whole",
        "decimal",
        "sign",
        "lower",
    ]
    assert (read("3-1").shapes != read("3 - 1").shapes).any()


def test_batches_hold_each_question_once_and_one_length_each():
    questions = read(*TEXTS, "")
    batches = list(questions.batches(np.arange(101), 7))
    assert sorted(np.concatenate(batches)) == list(range(100))
    assert all(len(rows) <= 7 and len(set(questions.lengths[rows])) == 1 for rows in batches)


def test_a_few_hundred_examples_and_random_vectors_are_enough(method):
    hits, distance = correct(method, KNOWN, ASKED)
    assert hits.mean() > 0.95
    assert method.match(["zzyzx qwfp"]).distance[0] > np.median(distance)
    assert method.match(["", "?!"]).nearest.tolist() == [NO_MATCH, NO_MATCH]


def test_the_answer_is_the_nearest_question_of_its_pattern(method):
    pool = Pool(KNOWN)
    cosines = method.embed(TEXTS) @ method.embed(pool.texts).T
    for row, position in enumerate(method.match(TEXTS).nearest):
        alike = [pattern == pool.patterns[position] for pattern in pool.patterns]
        assert cosines[row, position] == pytest.approx(cosines[row, alike].max(), abs=1e-5)


@pytest.mark.parametrize("constituents", [1, 7])
def test_it_reads_the_signs_that_plain_words_lose(constituents):
    known = [(f"depth {sign} {number}", (sign,) * constituents) for number in range(60) for sign in "<>"]
    asked = [(f"depth {sign} 75", (sign,) * constituents) for sign in "<>"]
    assert correct(fitted(SpsPlus, known, epochs=6), known, asked)[0].all()
    assert correct(fitted(SpsPlus, known, shapes=False), known, asked)[0].sum() == 1


def test_each_option_of_the_ablation_changes_the_model_and_survives_saving():
    changes = [{}, {"shapes": False}, {"learned_vectors": False}, {"attention": False}, {"ngrams": False}]
    changes += [{"constituents": False}, {"word_dropout": 0}, {"dropout": 0}]
    seen = set()
    for change in changes:
        method = fitted(SpsPlus, KNOWN, epochs=1, **change)
        restored = SpsPlus(method.config, Context())
        restored.restore(method.state())
        np.testing.assert_array_equal(restored.match(TEXTS).distance, method.match(TEXTS).distance)
        seen.add(method.match(TEXTS).distance.tobytes())
    assert len(seen) == len(changes)


@pytest.mark.parametrize("attention", [True, False])
def test_numpy_gives_the_networks_vectors(attention):
    questions = read("Is the depth of Oslo 3?", "Which depth has 'no' ?", schema=Schema((("t", ("depth",)),)))
    network, vectors = (
        PatternNetwork(SpsPlusConfig(hidden=8, attention=attention), 6, 1, 3),
        RandomVectors(6, 0),
    )
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.5, generator=torch.Generator().manual_seed(weight.numel()))
    batch = TokenTensors.of(questions, np.arange(2), torch.device("cpu"))
    table, rows = (
        torch.tensor(vectors.lookup(questions.words)),
        torch.tensor([int(w == "depth") for w in questions.words]),
    )
    expected = network.encode(table[batch.words], rows[batch.words], batch).detach()
    np.testing.assert_allclose(
        TrainedNetwork(["depth"], weights_of(network)).encode(questions, vectors), expected, atol=1e-4
    )


def test_muon_steps_as_torchs_own_does():
    gradient = torch.randn(12, 5, generator=torch.Generator().manual_seed(0))
    ours, theirs = torch.ones(12, 5), torch.ones(12, 5)
    optimisers = Muon([ours], 0.1, 0.1), torch.optim.Muon([theirs], 0.1, 0.1, adjust_lr_fn="match_rms_adamw")
    for step in range(3):
        ours.grad, theirs.grad = gradient.roll(step), gradient.roll(step)
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.005, rtol=0)
