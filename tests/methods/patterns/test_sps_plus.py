import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from support.toy_questions import correct, fitted, toy_questions
from twinbench.core.contracts import Context
from twinbench.methods.patterns.sps_plus import SpsPlus
from twinbench.methods.patterns.sps_plus.calibration import fit_temperature, held_out_count
from twinbench.methods.patterns.sps_plus.reading import SHAPES, Questions, form_of, read
from twinbench.tasks.patterns.contract import NO_MATCH, Pool

KNOWN, ASKED = toy_questions(300), toy_questions(100, seed=1)
TEXTS = [text for text, _ in ASKED]


@pytest.fixture(scope="module")
def method():
    return fitted(SpsPlus, KNOWN, epochs=6, hidden=32)


def test_tokens_keep_signs_and_whole_numbers():
    assert read("Was Oslo's yield >= 1,204.5?", 64)[0] == [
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
    assert read("3-1", 9)[1] != read("3 - 1", 9)[1]


@given(st.text(), st.integers(1, 20))
def test_any_text_is_read_whole_up_to_the_limit(text, limit):
    tokens, shapes = read(text, limit)
    assert len(tokens) == len(shapes) <= limit
    assert all(0 <= shape < SHAPES for shape in shapes)
    assert len(tokens) == limit or sum(map(len, tokens)) == len("".join(text.split()).lower())


def test_batches_hold_each_question_once_and_one_length_each():
    questions = Questions([*TEXTS, ""], 64, with_shapes=True)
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
    for row, place in enumerate(method.match(TEXTS).nearest):
        alike = [pattern == pool.patterns[place] for pattern in pool.patterns]
        assert cosines[row, place] == pytest.approx(cosines[row, alike].max(), abs=1e-5)


@pytest.mark.parametrize("constituents", [1, 7])
def test_it_reads_the_signs_that_plain_words_lose(constituents):
    known = [(f"depth {sign} {number}", (sign,) * constituents) for number in range(60) for sign in "<>"]
    asked = [(f"depth {sign} 75", (sign,) * constituents) for sign in "<>"]
    assert correct(fitted(SpsPlus, known, epochs=6), known, asked)[0].all()
    assert correct(fitted(SpsPlus, known, shapes=False), known, asked)[0].sum() == 1


def test_each_option_of_the_ablation_changes_the_model_and_survives_saving():
    changes = [{}, {"shapes": False}, {"learned_vectors": False}, {"attention": False}, {"calibrate": False}]
    changes += [{"constituents": False}, {"word_dropout": 0}, {"dropout": 0}]
    seen = set()
    for change in changes:
        method = fitted(SpsPlus, KNOWN, epochs=1, **change)
        restored = SpsPlus(method.config, Context())
        restored.restore(method.state())
        np.testing.assert_array_equal(restored.match(TEXTS).distance, method.match(TEXTS).distance)
        seen.add(method.match(TEXTS).distance.tobytes())
    assert len(seen) == len(changes)


def test_temperature_undoes_overconfidence_and_never_adds_any():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(4000, 5))
    labels = random.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.1)
    assert fit_temperature(logits, logits.argmax(axis=1)) == pytest.approx(1, abs=1e-3)
    assert [held_out_count(size) for size in (1, 199, 200, 50_000)] == [0, 0, 20, 1000]


def test_calibration_keeps_a_network_that_learned_noise_unsure():
    coins = np.random.default_rng(0).choice(["heads", "tails"], len(KNOWN)).tolist()
    noise = [(text, (coin,)) for (text, _), coin in zip(KNOWN, coins, strict=True)]
    options = {"epochs": 10, "hidden": 32, "dropout": 0, "word_dropout": 0, "learning_rate": 0.02}
    raw, calibrated = (
        fitted(SpsPlus, noise, calibrate=each, **options).match(TEXTS) for each in (False, True)
    )
    assert raw.distance.mean() < 0.3 < calibrated.distance.mean()
