"""Reading long files, beside pandas, and the memory that it takes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from twinbench import read_tables

# Linux's own count of the peak: getrusage() would include the memory of the process that started it.
PEAK = """import sys, twinbench
twinbench.read_tables(sys.argv[1])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))"""


@pytest.fixture(scope="module")
def frame():
    generator, rows = np.random.default_rng(0), 40_000
    numbers = {f"count {n}": generator.integers(0, 10**9, rows) for n in range(8)}
    shares = {f"share {n}": generator.random(rows).round(5) for n in range(4)}
    texts = {f"code {n}": [generator.bytes(24).hex() for _ in range(rows)] for n in range(7)}
    return pd.DataFrame({"id": [f"@@@@-{row}" for row in range(rows)]} | numbers | shares | texts)


def write(frame, path, size):
    """Copies of the frame, each with its own ids, up to this many bytes."""
    header, body = frame.to_csv(index=False).encode().split(b"\n", 1)
    copies = range(size // len(body) + 1)
    if path.suffix == ".csv":
        with path.open("wb") as file:
            file.write(header + b"\n")
            file.writelines(body.replace(b"@@@@", b"%04d" % copy) for copy in copies)
        return
    schema = pa.Schema.from_pandas(frame).remove_metadata()
    with pq.ParquetWriter(path, schema, compression="none", use_dictionary=False) as file:
        for copy in copies:
            part = frame.assign(id=frame["id"].str.replace("@@@@", f"{copy:04}"))
            file.write_table(pa.Table.from_pandas(part, schema))


def test_a_sample_of_a_long_csv_file(speedup, frame, tmp_path):
    write(frame, path := tmp_path / "long.csv", 2**26)
    [ours], theirs = speedup(
        "sampling a 64 MiB CSV file, beside pandas",
        lambda: read_tables(path, max_rows=1000),
        lambda: pd.read_csv(path, dtype=str).sample(1000, random_state=0),
        target=1,
    )
    assert len(ours.body) == len(theirs)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_the_memory_for_a_huge_file(benchmark, finding, frame, tmp_path, extension):
    write(frame, path := tmp_path / f"huge.{extension}", 2**31)
    peak = benchmark.pedantic(subprocess.check_output, ([sys.executable, "-c", PEAK, path],))
    path.unlink()
    seconds = f"{benchmark.stats.stats.min:.0f} s"
    finding(f"peak MiB for a 2 GiB {extension} file", int(peak) / 1024, 1024, seconds, at_most=True)
