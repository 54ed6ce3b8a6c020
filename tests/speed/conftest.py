"""Ratios of two timings taken in one run, printed at the end. A missed target is reported, not failed."""

import compileall
import time
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Finding:
    what: str
    value: float
    target: float
    at_most: bool
    detail: str

    @property
    def met(self):
        return self.value <= self.target if self.at_most else self.value >= self.target


FINDINGS = []


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents and "benchmark" in item.fixturenames:
            item.add_marker(pytest.mark.speed)


@pytest.fixture(scope="session")
def compiled_source():
    """As pip leaves it, and the peers too. Under PYTHONDONTWRITEBYTECODE each command would compile it."""
    for folder in ("bench", "methods", "datasets", "reports"):
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)


@pytest.fixture
def finding(benchmark, compiled_source):
    """Record a measured figure beside its target."""

    def record(what, value, target, detail="", at_most=False):
        benchmark.extra_info[what] = value
        FINDINGS.append(Finding(what, value, target, at_most, detail))

    return record


@pytest.fixture
def speedup(benchmark, finding):
    """Time `fast` and `plain` by turns, so that a busy spell slows both. The best rounds count.

    Returns what the two returned. Where `plain` does only a sample of the work, `plain_scale` is how many
    times larger the whole is.
    """

    def measure(what, fast, plain, target, rounds=3, plain_rounds=1, plain_scale=1.0):
        timings, plain_result = [], None

        def time_plain():
            nonlocal plain_result
            if len(timings) < plain_rounds:
                start = time.perf_counter()
                plain_result = plain()
                timings.append(time.perf_counter() - start)

        fast_result = benchmark.pedantic(fast, setup=time_plain, rounds=rounds)
        fast_seconds = benchmark.stats.stats.min
        plain_seconds = min(timings) * plain_scale
        finding(
            what, plain_seconds / fast_seconds, target, f"{fast_seconds:.4g} s beside {plain_seconds:.4g} s"
        )
        return fast_result, plain_result

    return measure


def pytest_terminal_summary(terminalreporter):
    if FINDINGS:
        terminalreporter.section("ratios")
    for each in FINDINGS:
        target = (
            f"{'at most' if each.at_most else 'at least'} {each.target:g}: {'met' if each.met else 'MISSED'}"
        )
        terminalreporter.write_line(f"{each.what:<58} {each.value:>10.2f}  ({target})  {each.detail}")
