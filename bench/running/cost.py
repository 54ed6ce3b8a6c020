"""Latency and memory."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median_low
from typing import Any

import numpy as np
import psutil

from twinbench.running.machine import wait_for

BATCH_SECONDS, FEWEST_BATCHES, MOST_BATCHES = 0.3, 3, 10
# Beside this much work a stall hardly shows, so fewer batches will do.
LONG_SECONDS = 10.0
SINGLE_SECONDS, FEWEST_SINGLES, MOST_SINGLES = 1.0, 10, 100
# The operating system counts CPU time in ticks, so a shorter look can't tell whether others ran.
SHORTEST_LOOK_SECONDS = 0.2


def measure_latency(
    call: Callable[[Any], object], items: Sequence[Any], batched_name: str, device: str, threads: int
) -> tuple[dict[str, float], bool]:
    """Milliseconds an item, batched and one at a time, and whether other programs competed for the cores."""

    def timed(batch: Sequence[Any]) -> float:
        start = time.perf_counter()
        call(batch)
        wait_for(device)
        return time.perf_counter() - start

    timed(items[:1])  # the first call pays for lazy set-up
    start, others_before = time.perf_counter(), _cpu_seconds_of_others()
    batches: list[float] = []
    for _ in range(MOST_BATCHES):
        batches.append(timed(items))
        if sum(batches) > (BATCH_SECONDS if len(batches) >= FEWEST_BATCHES else LONG_SECONDS):
            break
    singles: list[float] = []
    for place in np.random.default_rng(0).permutation(len(items))[:MOST_SINGLES]:
        singles.append(timed([items[place]]))
        if sum(singles) > SINGLE_SECONDS and len(singles) >= FEWEST_SINGLES:
            break
    time.sleep(max(0.0, start + SHORTEST_LOOK_SECONDS - time.perf_counter()))
    cores_busy = (_cpu_seconds_of_others() - others_before) / (time.perf_counter() - start)
    spare_cores = max((os.cpu_count() or 1) - threads, 1)
    latency = {
        batched_name: 1000 * median_low(batches) / len(items),
        "ms_single_p50": 1000 * float(np.quantile(singles, 0.5)),
        "ms_single_p95": 1000 * float(np.quantile(singles, 0.95)),
    }
    return latency, cores_busy > spare_cores / 2


def _cpu_seconds_of_others() -> float:
    machine = psutil.cpu_times()
    return float(machine.user + machine.system + getattr(machine, "nice", 0) - time.process_time())


@contextmanager
def watch_memory() -> Iterator[Callable[[], float]]:
    """Yield a function that tells the most that this process has held since, in MB."""
    process, done = psutil.Process(), threading.Event()
    peak = 0

    def look() -> float:
        nonlocal peak
        peak = max(peak, process.memory_info().rss)
        return peak / 2**20

    def watch() -> None:
        while not done.wait(0.05):
            look()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield look
    finally:
        done.set()
