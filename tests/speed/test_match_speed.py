"""Choosing five examples, beside the embedding that the usual selector needs before it can search."""

import pytest

import twinbench
from twinbench.datasets.patterns.spider import Spider

MPNET = "sentence-transformers/all-mpnet-base-v2"
QUESTIONS = 40


def test_one_warm_match(speedup, mirror, minilm, tmp_path):
    sentence_transformers = pytest.importorskip("sentence_transformers")
    peer = sentence_transformers.SentenceTransformer(MPNET, device="cpu")
    asked = [each for each in Spider().load().questions if each.part == "test"][::25][:QUESTIONS]
    twinbench.train(
        "sps-plus", "spider", tmp_path / "model", options={"epochs": 1}
    )  # as fast as after any number
    model = twinbench.load_model(tmp_path / "model")
    texts = [f"Please: {each.text}" for each in asked]  # so that none is in the pool

    def match():
        return [
            model.match(text, k=5, database=each.database) for text, each in zip(texts, asked, strict=True)
        ]

    match(), peer.encode(texts[0])
    answers, _ = speedup(
        "one match with k = 5, beside mpnet embedding the question",
        match,
        lambda: [peer.encode(text) for text in texts],
        target=10,
        plain_rounds=3,
    )

    assert all(len(answer.examples) == 5 and answer.examples[0]["sql"] for answer in answers)
