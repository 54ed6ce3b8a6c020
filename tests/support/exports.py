"""Synthetic lakes: exports that all have the same header, and families of slices."""

import random

from twinbench.core.table import Table

ROWS = 20
CITIES = [
    "Lagos",
    "Lima",
    "Oslo",
    "Pune",
    "Kyoto",
    "Accra",
    "Quito",
    "Perth",
    "Porto",
    "Tunis",
    "Graz",
    "Cork",
]
PRODUCTS = [
    f"{colour} {thing}"
    for colour in ("red", "blue", "green", "black", "white", "grey")
    for thing in ("chair", "table", "lamp", "shelf", "desk", "sofa", "rug", "mirror")
]


def order(generator, source):
    """Independent rows, so that no table has a relative."""
    return [
        str(generator.randrange(10**6)),
        f"2024-{generator.randint(1, 12):02}-{generator.randint(1, 28):02}",
        generator.choice(CITIES),
        generator.choice(PRODUCTS),
        f"{generator.uniform(1, 500):.2f}",
    ]


def reading(generator, source):
    """Tables of one source share its station, and have similar values."""
    return [
        f"ST{source % 997}",
        f"2023-{source % 12 + 1:02}-{generator.randint(1, 28):02}",
        f"{generator.gauss(source % 30, 3):.1f}",
        generator.choice(["ok", "ok", "ok", "suspect"]),
    ]


def answer(generator, source):
    """No value is rare."""
    return [generator.choice(CITIES), generator.choice(PRODUCTS), str(generator.randint(18, 80))]


KINDS = {
    "orders": (["order_id", "order_date", "city", "product", "amount"], order),
    "readings": (["station", "day", "temperature", "quality"], reading),
    "answers": (["city", "favourite", "age"], answer),
}


def exports(kind, count, seed=0):
    header, row = KINDS[kind]
    generator = random.Random(seed)
    for _ in range(count):
        source = generator.randrange(10**6)
        yield Table.of([header, *(row(generator, source) for _ in range(ROWS))])


def near_copy(table, kind, generator):
    """With a twentieth of its rows replaced."""
    rows = list(table.rows)
    for position in generator.sample(range(1, len(rows)), len(table.body) // 20):
        rows[position] = KINDS[kind][1](generator, generator.randrange(10**6))
    return Table.of(rows)


def families(count, members):
    """Slices of made-up sources, family by family. Headers and many values recur between families."""
    generator = random.Random(0)
    words = ["".join(generator.choices("bdklmnrstaeiou", k=6)) for _ in range(900)]
    tables = []
    for _ in range(count):
        columns = [(generator.choice(words[:30]), generator.sample(words, 12)) for _ in range(5)]
        for _ in range(members):
            kept = [(name, *generator.sample(values, 4)) for name, values in generator.sample(columns, 3)]
            tables.append(Table.of(zip(*kept, strict=True)))
    return tables
