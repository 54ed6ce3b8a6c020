"""Table search with TabSim, on WikiSQL's tables and on ten times as many slices of them."""

import json
import random

import numpy as np
import pytest

import twinbench
from twinbench.datasets.patterns.wikisql import training_tables
from twinbench.methods.indexes.vectors import NearestVectors, write_vectors

QUERIES = 200


@pytest.fixture(scope="module")
def model(mirror, minilm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search") / "model"
    return twinbench.train("tabsim", "wikipedia", folder), folder


def slices(table, count, generator):
    """Samples of its data rows and columns, in another order."""
    for _ in range(count):
        columns = generator.sample(range(len(table.header)), max(1, round(0.8 * len(table.header))))
        rows = [table.header, *generator.sample(table.body, min(len(table.body), generator.randint(2, 8)))]
        yield twinbench.Table.of(([row[column] for column in columns] for row in rows), table.caption)


def test_a_warm_query(model, tmp_path, speedup):
    (trained, folder), tables = model, training_tables()
    (tmp_path / "tables").mkdir()
    lines = (json.dumps({"id": str(n), "caption": t.caption, "rows": t.rows}) for n, t in enumerate(tables))
    (tmp_path / "tables" / "tables.jsonl").write_text("\n".join(lines))
    assert twinbench.update_index(tmp_path / "tables", tmp_path / "index", folder).tables == len(tables)
    index, queries = twinbench.TableIndex(tmp_path / "index"), random.Random(0).sample(tables, 20)

    hits, scores = speedup(
        f"a warm query on {len(tables):,} tables",
        lambda: [index.search(query) for query in queries],
        lambda: trained.method.score([(queries[0], table) for table in tables]),
        target=1000,
        rounds=5,
        plain_scale=len(queries),
    )
    assert [hit.score for hit in hits[0]] == pytest.approx(np.sort(scores)[::-1][:10], abs=1e-3)


def test_recall_at_ten_times_the_tables(model, tmp_path, benchmark, finding):
    method, tables, generator = model[0].method, training_tables(), random.Random(0)
    chunks = (
        method.embed([part for table in tables[start : start + 200] for part in slices(table, 10, generator)])
        for start in range(0, len(tables), 200)
    )
    write_vectors(tmp_path, chunks, method.metric)
    stored, queries = NearestVectors(tmp_path), method.embed(generator.sample(tables, QUERIES))

    found = benchmark.pedantic(lambda: [stored.positions(query, 10) for query in queries], rounds=3)
    recalls = []
    for query, rows in zip(queries, found, strict=True):
        # Equal slices tie, so a hit is whatever is as near as the exact tenth.
        tenth = method.compare(query, stored.vectors[stored.exact_positions(query, 10)]).min()
        recalls.append(np.mean(method.compare(query, stored.vectors[rows]) >= tenth - 1e-6))
    detail = f"{1000 * benchmark.stats.stats.min / QUERIES:.2f} ms a look-up"
    finding(f"recall@10 on {len(stored.vectors):,} slices", float(np.mean(recalls)), 0.95, detail)
    assert all(len(set(rows)) == 10 for rows in found)
