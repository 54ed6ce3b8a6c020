"""Choosing five examples, beside the embedding that the usual selector needs before it can search."""

from dataclasses import replace

import pytest

import twinbench
from support.toy import InMemory
from twinbench.datasets.patterns.spider import Spider

MPNET = "sentence-transformers/all-mpnet-base-v2"
QUESTIONS = 40
LARGE_POOL = 70_000


@pytest.fixture(scope="module")
def peer():
    return pytest.importorskip("sentence_transformers").SentenceTransformer(MPNET, device="cpu")


@pytest.fixture(scope="module")
def spider(mirror):
    return Spider().load()


def time_matches(speedup, title, model, peer, asked, target):
    texts = [f"Please: {each.text}" for each in asked]  # so that none is in the pool

    def match():
        return [
            model.match(text, k=5, database=each.database) for text, each in zip(texts, asked, strict=True)
        ]

    match(), peer.encode(texts[0])
    answers, _ = speedup(
        title, match, lambda: [peer.encode(text) for text in texts], target=target, plain_rounds=3
    )
    assert all(answer.own_database and answer.examples[0]["sql"] for answer in answers)


def some_test_questions(corpus):
    return [each for each in corpus.questions if each.part == "test"][::25][:QUESTIONS]


def test_one_warm_match(speedup, spider, peer, minilm, tmp_path):
    twinbench.train("sps-plus", "spider", tmp_path / "model", options={"epochs": 1})  # as fast as after more
    model = twinbench.load_model(tmp_path / "model")
    title = "one match with k = 5, beside mpnet embedding the question"
    time_matches(speedup, title, model, peer, some_test_questions(spider), target=30)


def test_one_warm_match_in_a_large_pool(speedup, spider, peer, minilm, tmp_path):
    """The worst case: all 70,000 examples are of the question's database. They are Spider's, repeated."""
    questions = [
        replace(each, text=f"{each.text} (request {number})", database="all")
        for number in range(LARGE_POOL // len(spider.questions) + 1)
        for each in spider.questions
    ][:LARGE_POOL]
    corpus = replace(spider, questions=tuple(questions), schemas={})
    model = twinbench.train("sps-plus", InMemory(corpus), tmp_path / "model", options={"epochs": 1})
    title = "one match with k = 5 among 70,000, beside mpnet embedding the question"
    time_matches(speedup, title, model, peer, some_test_questions(corpus), target=5)
