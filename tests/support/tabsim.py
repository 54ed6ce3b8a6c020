"""Made-up tables for TabSim's tests: two topics, with repeats, gaps and long cells."""

import random

import numpy as np

from twinbench.core.contracts import Context
from twinbench.core.table import Table
from twinbench.methods.tables.tabsim import TabSim
from twinbench.methods.tables.tabsim.config import SiameseConfig, TabSimConfig
from twinbench.tasks.tables.contract import LabelledPairs

TOPICS = (
    ("river", "lake", "delta", "basin", "shore", "tide", "harbour", "flood"),
    ("bolt", "gear", "valve", "spring", "axle", "rivet", "piston", "lever"),
)


def topic_table(topic, chance):
    def text(longest):
        return " ".join(chance.choices(TOPICS[topic], k=chance.randint(0, longest)))

    width = chance.randint(1, 5)
    return Table.of([[text(5) for _ in range(width)] for _ in range(chance.randint(1, 6))], text(14))


def topic_pairs(count, seed=0):
    chance = random.Random(seed)
    tables = [(number % 2, topic_table(number % 2, chance)) for number in range(count // 2)]
    drawn = [chance.choices(tables, k=2) for _ in range(count)]
    labels = np.array([left[0] == right[0] for left, right in drawn], dtype=bool)
    return LabelledPairs([(left[1], right[1]) for left, right in drawn], labels)


def small(cls=TabSim, context=None, **options):
    config = TabSimConfig if cls is TabSim else SiameseConfig
    options = {"vectors": "random", "epochs": 1, "rows": 5, "columns": 4, **options}
    return cls.create(config(**options), context or Context())
