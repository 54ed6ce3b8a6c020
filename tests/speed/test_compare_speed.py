"""`compare` on very wide and on long synthetic tables."""

import time

import numpy as np
import pandas as pd

import twinbench

WORDS = ["height", "weight", "income", "price", "depth", "speed", "score", "rate", "length", "volume"]


def test_two_tables_of_2000_columns(minilm, benchmark, finding):
    names = [f"{WORDS[n % 10]}_{WORDS[n // 10 % 10]}_{n // 100}" for n in range(2000)]
    generator = np.random.default_rng(0)
    first, second = (pd.DataFrame(generator.normal(range(2000), 3, (100, 2000)), columns=names) for _ in "ab")
    twinbench.compare(first.iloc[:, :2], second.iloc[:, :2])  # imports, and makes the word vectors
    found = benchmark.pedantic(lambda: twinbench.compare(first.round(2), second.round(2)), rounds=1)
    assert (found.relation, len(found.columns)) == ("unionable", 2000)
    finding("compare of two tables of 2,000 columns: seconds", benchmark.stats.stats.min, 10, at_most=True)


def test_finding_one_edited_cell_in_long_tables(minilm, tmp_path, benchmark, finding):
    generator, rows = np.random.default_rng(0), 1_000_000
    table = pd.DataFrame(
        {
            "id": range(rows),
            "word": generator.choice(WORDS, rows),
            "amount": generator.integers(0, 10**6, rows),
        }
    )
    files = tmp_path / "before.csv", tmp_path / "after.csv"
    table.to_csv(files[0], index=False)
    table.loc[777, "amount"] = -1
    table.to_csv(files[1], index=False)
    twinbench.compare(table.head(2), table.tail(2))

    start = time.perf_counter()
    for file in files:
        twinbench.read_tables(file)
    reading = time.perf_counter() - start
    found = benchmark.pedantic(lambda: twinbench.compare(*files), rounds=1)
    assert (found.shared_rows, found.changed_rows, found.estimated) == (rows - 1, 1, False)
    seconds = benchmark.stats.stats.min
    detail = f"{seconds:.2f} s beside {reading:.2f} s"
    finding("compare of a million rows, beside only reading them", seconds / reading, 4, detail, at_most=True)
