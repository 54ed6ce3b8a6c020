"""`stack` of small and of large files, each as a whole process."""

import numpy as np
import pandas as pd
import pytest

import twinbench
from support.processes import python

# It is told the mapping, and holds all rows in memory.
PLAIN = """import sys, pandas as pd
to, *files = sys.argv[1:]
names = {"CustomerName": "customer_name", "amt": "amount"}
frames = [pd.read_csv(file, dtype=str).rename(columns=names).assign(source=file) for file in files]
stacked = pd.concat(frames)
stacked.to_csv(to, index=False) if to.endswith(".csv") else stacked.to_parquet(to)"""


def write_orders(folder, rows):
    """Two files, of which the second has other names and another order."""
    generator = np.random.default_rng(0)
    orders = pd.DataFrame(
        {
            "order_id": np.arange(2 * rows),
            "customer_name": np.char.add("Customer ", generator.integers(0, 5000, 2 * rows).astype(str)),
            "country": generator.choice(["Norway", "Peru", "Japan", "Kenya"], 2 * rows),
            "day": np.datetime64("2020-01-01") + generator.integers(0, 1500, 2 * rows),
            "amount": generator.integers(100, 90_000, 2 * rows) / 100,
        }
    )
    orders[:rows].to_csv(folder / "a.csv", index=False)
    renamed = orders[rows:].rename(columns={"customer_name": "CustomerName", "amount": "amt"})
    renamed.iloc[:, ::-1].to_csv(folder / "b.csv", index=False)
    return folder / "a.csv", folder / "b.csv"


@pytest.mark.parametrize(("rows", "extension"), [(200, "csv"), (1_000_000, "csv"), (1_000_000, "parquet")])
def test_stacking_two_files(minilm, tmp_path, speedup, rows, extension):
    files, to = write_orders(tmp_path, rows), tmp_path / f"all.{extension}"
    result = twinbench.stack(files, to)
    assert (result.rows, len(result.columns)) == (2 * rows, 6)

    is_large = rows > 10_000
    plain = ("-c", PLAIN, tmp_path / f"plain.{extension}", *files) if is_large else ("-c", "import torch")
    speedup(
        f"stack of {2 * rows:,} rows to {extension}, beside {'pandas' if is_large else 'importing torch'}",
        lambda: python("-m", "twinbench", "stack", *files, "--to", to),
        lambda: python(*plain),
        target=2 if is_large else 1,
        rounds=2,
    )
