"""`search --join`: how often it finds a foreign key's column, and its time on a small and a large lake."""

import shutil

import numpy as np
import pandas as pd
import pytest

import twinbench
from support import spiderman
from support.processes import python

# What someone would write: every column of every file as a set.
PLAIN = """import sys, pathlib, pandas as pd
values = set(pd.read_csv(sys.argv[1], dtype=str)[sys.argv[2]])
for file in pathlib.Path(sys.argv[3]).glob("*.csv"):
    for name, column in pd.read_csv(file, dtype=str).items():
        print(file.name, name, len(values & set(column)) / len(values))"""


def test_foreign_keys_of_spiderman(mirror, tmp_path, benchmark, finding):
    """All databases of the measuring part are one lake, with a folder each."""
    lake, index = tmp_path / "lake", tmp_path / "index"
    keys = spiderman.write_part("measuring", lake)
    twinbench.update_index(lake, index, method="headers")

    def firsts():
        return [twinbench.search_joins(lake / key.table, key.column, index, k=1) for key in keys]

    answers = zip(keys, benchmark.pedantic(firsts, rounds=1), strict=True)
    right = sum([(hit.table, hit.column) for hit in hits] == [key[2:]] for key, hits in answers)
    finding("foreign keys whose column comes first", right / len(keys), 0.9, f"{right} of {len(keys)}")


def write_lake(folder, rows):
    """Accounts with unique codes, and payments from 300 of them."""
    generator = np.random.default_rng(0)
    codes = np.char.add("AC-", (generator.permutation(rows) * 7).astype(str))
    towns = generator.choice(["Oslo", "Bern", "Lima"], rows)
    accounts = pd.DataFrame({"balance": generator.integers(0, 10**5, rows), "code": codes, "town": towns})
    payments = pd.DataFrame({"payer": generator.choice(codes, 300, replace=False).repeat(3), "day": 1})
    folder.mkdir()
    accounts.to_csv(folder / "accounts.csv", index=False)
    payments.to_csv(folder / "payments.csv", index=False)


@pytest.mark.parametrize("rows", [2000, 1_000_000])
@pytest.mark.parametrize("use", ["first", "later"])
def test_a_key_in_a_long_table(tmp_path, speedup, rows, use):
    lake, index = tmp_path / "lake", tmp_path / "index"
    write_lake(lake, rows)
    twinbench.update_index(lake, index, method="headers")
    [hit] = twinbench.search_joins(lake / "payments.csv", "payer", index)
    assert (hit.table, hit.column, hit.containment) == ("accounts.csv", "code", 1)

    def search():
        if use == "first":
            shutil.rmtree(index / "joins")
        python("-m", "twinbench", "search", lake / "payments.csv", "--join", "payer", "--index", index)

    is_large = rows > 10_000
    plain = ("-c", PLAIN, lake / "payments.csv", "payer", lake) if is_large else ("-c", "import torch")
    speedup(
        f"{use} search --join in {rows:,} rows, beside {'sets in pandas' if is_large else 'importing torch'}",
        search,
        lambda: python(*plain),
        target=2 if is_large and use == "later" else 1,
        rounds=2,
    )
