"""Made-up tables on a few topics, and word vectors small enough to work with on paper."""

import random

import numpy as np

from twinbench.core.table import Table
from twinbench.tasks.tables.contract import LabelledPairs

TOPICS = {
    "rainfall of cities": (["City", "Rain", "Month"], "Oslo Bergen Lima Quito Cairo Perth Kyoto Porto"),
    "prices of fruit": (["Fruit", "Price", "Crates"], "apple pear mango plum cherry lemon melon grape"),
    "masses of planets": (["Planet", "Mass", "Moons"], "Mars Venus Saturn Jupiter Earth Uranus Neptune"),
    "density of metals": (["Metal", "Density", "Grade"], "iron copper zinc nickel silver gold tin lead"),
}
NO_PAIRS = LabelledPairs([], np.zeros(0, dtype=bool))
AWKWARD = [
    Table.of([[""]]),
    Table.of([["City", "Rain"]]),
    Table.of([["都市", "雨"], ["東京", "12"]], "降水量"),
    Table.of([["", "?"], ["Oslo", ""]], "!"),
]


def topic_pairs(count, seed=0, captions=True):
    """Every other pair is of one topic, and so similar."""
    generator = random.Random(seed)

    def table(topic):
        header, names = TOPICS[topic]
        rows = [
            [name, *map(str, generator.sample(range(99), 2))] for name in generator.sample(names.split(), 4)
        ]
        return Table.of([header, *rows], topic if captions else "")

    labels = np.arange(count) % 2 == 0
    topics = [generator.sample(list(TOPICS), 2) for _ in labels]
    pairs = [
        (table(one), table(one if alike else other))
        for (one, other), alike in zip(topics, labels, strict=True)
    ]
    return LabelledPairs(pairs, labels)


class Compass:
    dimensions = 2

    def lookup(self, words):
        points = {"east": (1, 0), "north": (0, 1), "west": (-1, 0), "far": (3, 4)}
        return np.array([points[word] for word in words], dtype=np.float32).reshape(-1, 2)


def shuffled(table, seed):
    """With its columns and data rows in another order."""
    generator = random.Random(seed)
    columns = generator.sample(range(len(table.header)), len(table.header))
    rows = [table.header, *generator.sample(table.body, len(table.body))]
    return Table.of([[row[column] for column in columns] for row in rows], table.caption)
