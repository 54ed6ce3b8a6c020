"""Search among 100,000 tables that all have the same header. TWINBENCH_LAKE_SIZE sets another number."""

import os
import random
import time

import numpy as np
import pytest

import twinbench
from support.exports import KINDS, exports, near_copy
from twinbench.methods.search.adapters import retriever_for

TABLES, QUERIES = int(os.environ.get("TWINBENCH_LAKE_SIZE", 100_000)), 500


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_lost_to_the_size_of_the_lake(minilm, benchmark, finding, kind):
    lake, generator = list(exports(kind, TABLES)), random.Random(0)
    retriever = retriever_for(twinbench.untrained_model(method="sketch").method)
    retriever.index(lake)
    what, asked = f"{TABLES:,} {kind} with one header", generator.sample(range(TABLES), QUERIES)

    def share_found(queries):
        answers = zip(asked[: len(queries)], retriever.search(queries, 10), strict=True)
        return float(np.mean([position in hits.positions for position, hits in answers]))

    finding(f"{what}: copies found", share_found([lake[position] for position in asked[:100]]), 1)
    changed = [near_copy(lake[position], kind, generator) for position in asked[:100]]
    finding(f"{what}: near copies found", share_found(changed), 0.95)

    queries, started = list(exports(kind, QUERIES, seed=1)), time.perf_counter()
    found = benchmark.pedantic(lambda: retriever.search(queries, 10), rounds=1)
    detail = f"{1000 * (time.perf_counter() - started) / QUERIES:.0f} ms a query"
    exact = retriever.search(queries, 10, exact=True)
    recalls = [
        np.isin(true.positions, hits.positions).mean() for hits, true in zip(found, exact, strict=True)
    ]
    finding(f"{what}: recall@10", float(np.mean(recalls)), 0.95, detail)
