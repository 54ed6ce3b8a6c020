"""`sketch` beside `minilm`, from raw text. test_index_speed.py and test_lake_scale.py have its indexing."""

import json
import random
from itertools import islice

import pytest

import twinbench
from support.slices import distinct_slices
from twinbench.core.contracts import Context
from twinbench.core.options import config_class
from twinbench.core.registry import find_dataset, methods
from twinbench.datasets.patterns.wikisql import training_tables
from twinbench.tasks.tables.contract import LabelledPairs

PAIRS, TABLES, TABLES_FOR_MINILM, QUERIES = 300, 100_000, 100, 50


def test_arxiv_pairs(mirror, minilm, speedup):
    corpus = find_dataset("arxiv").adapter.load()
    pairs = [(corpus.tables[pair.query], corpus.tables[pair.candidate]) for pair in corpus.pairs]
    sketch, encoder = (
        cls.create(config_class(cls)(), Context(use_cache=False))
        for cls in map(methods().load, ("sketch", "minilm"))
    )
    sketch.fit(LabelledPairs(pairs[PAIRS:], None), None)
    timed = pairs[:PAIRS]
    encoder.score(timed[:1])
    scores = speedup(
        "sketch on arxiv pairs, beside minilm",
        lambda: sketch.score(timed),
        lambda: encoder.score(timed),
        target=50,
        rounds=5,
    )
    assert list(map(len, scores)) == [PAIRS, PAIRS]


@pytest.fixture
def indexed(mirror, minilm, tmp_path):
    def index(method, size):
        (folder := tmp_path / method).mkdir()
        slices = islice(distinct_slices(training_tables(), 0), size)
        lines = (json.dumps({"id": str(number), "rows": rows}) for number, rows in enumerate(slices))
        (folder / "tables.jsonl").write_text("\n".join(lines))
        assert twinbench.update_index(folder, tmp_path / f"{method}-index", method=method).tables == size
        return twinbench.TableIndex(tmp_path / f"{method}-index")

    return index


def test_a_warm_query(indexed, speedup):
    """Embedding 100,000 tables would take half an hour, so `minilm` searches only 100. That favours it."""
    sketch, encoder = indexed("sketch", TABLES), indexed("minilm", TABLES_FOR_MINILM)
    encoder.retriever.context = Context(use_cache=False)
    first, *queries = random.Random(0).sample(training_tables(), QUERIES + 1)
    assert sketch.search(first)
    assert encoder.search(first)
    hits = speedup(
        f"a warm sketch query on {TABLES:,} tables, beside minilm's",
        lambda: [sketch.search(query) for query in queries],
        lambda: [encoder.search(query) for query in queries],
        target=3,
        plain_rounds=3,
    )
    assert all(len(found) == 10 for each in hits for found in each)
