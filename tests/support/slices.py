"""Large lakes, cut from a few thousand tables."""

import random
from itertools import cycle
from operator import itemgetter


def distinct_slices(tables, seed):
    """Of each table in turn: three to six of its rows, and all but one of its columns, shuffled."""
    generator, seen = random.Random(seed), set()
    for table in cycle(each for each in tables if len(each.rows) > 5 and len(each.header) > 3):
        height, width = len(table.rows), len(table.header)
        columns = itemgetter(*generator.sample(range(width), width - 1))
        chosen = generator.sample(range(1, height), generator.randint(3, min(6, height - 1)))
        rows = tuple(columns(table.rows[row]) for row in (0, *chosen))
        if (key := hash(rows)) not in seen:
            seen.add(key)
            yield rows
