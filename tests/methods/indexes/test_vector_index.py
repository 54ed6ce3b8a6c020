import numpy as np
import pytest

from twinbench.methods.indexes import vectors as vector_index
from twinbench.methods.indexes.vectors import NearestVectors, write_vectors
from twinbench.tasks.search.contract import Previous


@pytest.mark.parametrize("metric", ["dot", "euclidean"])
@pytest.mark.parametrize(("removed", "keys"), [(100, 2100), (900, 1200)])
def test_the_graph_follows_an_update(tmp_path, monkeypatch, metric, removed, keys):
    monkeypatch.setattr(vector_index, "MOST_FOR_EXACT", 100)
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(2100, 8)).astype(np.float32)
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir(), new.mkdir()
    write_vectors(old, np.split(vectors[:2000], 4), metric)
    rows = generator.permutation(np.arange(removed, 2100))
    write_vectors(new, [vectors[rows]], metric, Previous(old, np.where(rows < 2000, rows, -1)))

    stored = NearestVectors(new)
    # A few stale keys stay, and many have the graph built anew.
    assert len(np.load(new / "positions.npy")) == keys
    shared = [
        set(stored.positions(query, 5)) & set(stored.exact_positions(query, 5)) for query in vectors[::50]
    ]
    assert np.mean([len(each) for each in shared]) >= 4.9
    on_disk = b"".join(file.read_bytes() for file in new.iterdir())
    assert vectors[-1].tobytes() in on_disk
    assert not any(vector.tobytes() in on_disk for vector in vectors[:removed])


def test_a_copy_is_found_even_where_the_graph_misses_it(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_FOR_EXACT", 100)
    monkeypatch.setattr(vector_index, "_GRAPH_BREADTH", 1)
    vectors = np.random.default_rng(0).normal(size=(1000, 64)).astype(np.float32)
    write_vectors(tmp_path, [vectors], "euclidean")
    stored = NearestVectors(tmp_path)
    assert any(stored._graph.search(vectors[row], 2).keys[0] != row for row in range(1000))
    assert all(row in stored.positions(vectors[row], 1) for row in range(1000))
