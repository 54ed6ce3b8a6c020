"""Made-up questions whose wording gives their pattern away, and a way to fit a method on them."""

import random
from typing import get_type_hints

import numpy as np

from twinbench.core.contracts import Context
from twinbench.tasks.patterns.contract import NO_MATCH, Pool

OPENINGS = {"none": "which", "COUNT": "how many", "MAX": "what is the highest"}
COMPARISONS = {"=": "of exactly", ">": "larger than", "<": "below"}
COLUMNS = ["depth", "yield", "span", "rainfall", "tonnage", "height", "price"]
PLACES = ["Oslo", "Lake Garda", "Quito", "the Azores", "Hobart", "Cape Town", "Tartu", "Lyon"]


def toy_questions(count, seed=0):
    pick = random.Random(seed)
    questions = []
    for _ in range(count):
        aggregator, sign = pick.choice(list(OPENINGS)), pick.choice(list(COMPARISONS))
        condition = f"{pick.choice(COLUMNS)} {COMPARISONS[sign]} {pick.randrange(900)}"
        text = f"{OPENINGS[aggregator]} {pick.choice(COLUMNS)} in {pick.choice(PLACES)} has a {condition}?"
        questions.append((text.capitalize(), (aggregator, sign)))
    return questions


def fitted(cls, questions, context=None, **options):
    """With small random vectors and few epochs, where the method has such options."""
    config = get_type_hints(cls)["config"]
    quick = {"vectors": "random", "dimensions": 24, "hidden": 16, "epochs": 2}
    options = {name: value for name, value in quick.items() if name in config.model_fields} | options
    method = cls.create(config(**options), context or Context())
    method.fit(Pool(questions))
    return method


def correct(method, known, asked):
    """For each asked question, whether its match has its pattern, and the distance."""
    patterns = Pool(known).patterns
    matches = method.match([text for text, _ in asked])
    found = [None if position == NO_MATCH else patterns[position] for position in matches.nearest]
    return np.array([a == b for a, (_, b) in zip(found, asked, strict=True)]), matches.distance
