"""Small synthetic folders of tables, and methods to index them with."""

import csv
import os
import random
import time
from pathlib import Path

import numpy as np

from twinbench.core.table import Table
from twinbench.tasks.tables.contract import TableEmbedder

HEADERS = {
    "orders": ("order_id", "customer", "city", "ordered_on", "amount", "status"),
    "birds": ("ring", "species", "wing_mm", "site", "sex"),
    "servers": ("host", "address", "system", "load", "rack"),
}


def synthetic_rows(kind, start, stop):
    """Rows `start` to `stop` of an endless table. No two are equal."""
    rows = []
    for n in range(start, stop):
        pick = random.Random(f"{kind}{n}")
        word = "".join(pick.choices("aeioubdfgklmnprst", k=7))
        if kind == "orders":
            day = f"2024-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}"
            city = pick.choice(["Lyon", "Porto", "Graz", "Turku", "Ghent"])
            state = pick.choice(["paid", "open", "refunded"])
            row = (1000 + n, f"{word.title()} Ltd", city, day, pick.randint(100, 99999) / 100, state)
        elif kind == "birds":
            species = pick.choice(["Parus major", "Turdus merula", "Sylvia borin", "Sitta europaea"])
            row = (
                f"R{n:05}",
                species,
                pick.randint(60, 130),
                pick.choice(["marsh", "wood"]),
                pick.choice("MF"),
            )
        else:
            system = pick.choice(["debian", "alpine", "freebsd"])
            row = (f"{word}.lan", f"10.0.{n // 256}.{n % 256}", system, round(pick.random(), 3), f"{n % 7}/B")
        rows.append(tuple(map(str, row)))
    return rows


def synthetic_table(kind, start=0, stop=40):
    return Table.of([HEADERS[kind], *synthetic_rows(kind, start, stop)])


def disguised(table, seed=0):
    """With other headers, and its rows and columns in another order."""
    generator = random.Random(seed)
    columns = generator.sample(range(len(table.header)), len(table.header))
    rows = [[f"renamed {'xyz' * (n % 3)}{n}" for n in range(len(columns))]]
    rows += generator.sample(table.body, len(table.body))
    return Table.of([row[column] for column in columns] for row in rows)


def write_csv(file, table):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(table.rows)
    return file


class Slow(TableEmbedder):
    """Counts letters. Each call notes its process and its size in the file that SLOW_LOG names, and waits."""

    learns_from_labels = False

    def embed(self, tables):
        if log := os.environ.get("SLOW_LOG"):
            with Path(log).open("a") as file:
                file.write(f"{os.getpid()} {len(tables)}\n")
            time.sleep(0.15)
        counts = np.array([[str(table.rows).count(c) for c in "abcdefgh0123456789"] for table in tables])
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)
