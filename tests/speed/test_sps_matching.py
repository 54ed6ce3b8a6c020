import numpy as np

from support.plain_sps import PlainSps, assert_same_matches
from twinbench.core.contracts import Context
from twinbench.datasets.patterns.wikisql import WikiSql
from twinbench.methods.patterns.sps import Sps, SpsConfig
from twinbench.tasks.patterns.contract import Pool

SAMPLE = 40


def test_matching_all_test_questions(speedup, mirror, minilm):
    questions = WikiSql().load().questions
    pool = Pool((each.text, each.pattern) for each in questions if each.part == "train")
    texts = [each.text for each in questions if each.part == "test"]
    method = Sps.create(SpsConfig(epochs=1), Context())  # matching costs the same after any number
    method.fit(pool)
    plain = PlainSps(method, pool)
    sample = np.random.default_rng(0).choice(len(texts), SAMPLE, replace=False)
    pairs = np.array([len(members) for members in method.candidates(texts)])

    matches, distances = speedup(
        "sps matching, beside the network on each pair",
        lambda: method.match(texts),
        lambda: plain.distances([texts[row] for row in sample]),
        target=100,
        plain_scale=pairs.sum() / pairs[sample].sum(),
    )

    assert_same_matches(matches.nearest[sample], matches.distance[sample], distances)
