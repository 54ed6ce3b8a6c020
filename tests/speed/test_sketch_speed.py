"""`sketch` beside `minilm`, from raw text. test_index_speed.py and test_lake_scale.py have its indexing."""

import json
import random
from itertools import islice

import pytest

import twinbench
from support.processes import python
from support.reference_vectors import reference_model
from support.slices import distinct_slices
from twinbench.core.contracts import Context
from twinbench.core.options import config_class
from twinbench.core.registry import find_dataset, methods
from twinbench.datasets.patterns.wikisql import training_tables
from twinbench.methods.encoders.contract import MINILM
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


def indexed(root, method, size):
    (folder := root / method).mkdir()
    slices = islice(distinct_slices(training_tables(), 0), size)
    lines = (json.dumps({"id": str(number), "rows": rows}) for number, rows in enumerate(slices))
    (folder / "tables.jsonl").write_text("\n".join(lines))
    assert twinbench.update_index(folder, root / f"{method}-index", method=method).tables == size
    return root / f"{method}-index"


@pytest.fixture(scope="module")
def large_index(mirror, minilm, tmp_path_factory):
    return indexed(tmp_path_factory.mktemp("slices"), "sketch", TABLES)


@pytest.fixture(scope="module")
def questions(mirror):
    """About Wikipedia's tables, as the slices are."""
    return random.Random(0).sample(list(find_dataset("fetaqa-dev").adapter.load().asked), QUERIES + 1)


def test_a_warm_query(large_index, tmp_path, speedup):
    """Embedding 100,000 tables would take half an hour, so `minilm` searches only 100. That favours it."""
    sketch = twinbench.TableIndex(large_index)
    encoder = twinbench.TableIndex(indexed(tmp_path, "minilm", TABLES_FOR_MINILM))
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


def test_a_warm_text_query(large_index, questions, speedup):
    pytest.importorskip("sentence_transformers")
    index = twinbench.TableIndex(large_index)
    encoder = reference_model(MINILM)
    first, *texts = questions
    assert index.search_text(first)
    assert encoder.encode(first).any()
    hits, _ = speedup(
        f"a warm sketch text query on {TABLES:,} tables, beside MiniLM embedding it",
        lambda: [index.search_text(text) for text in texts],
        lambda: [encoder.encode(text) for text in texts],
        target=3,
        plain_rounds=3,
    )
    assert all(len(found) == 10 for found in hits)


def test_a_text_is_answered_before_torch_has_loaded(large_index, questions, speedup):
    printed, _ = speedup(
        f"search --text on {TABLES:,} tables, beside importing torch",
        lambda: python("-m", "twinbench", "search", "--text", questions[0], "--index", large_index, "--json"),
        lambda: python("-c", "import torch"),
        target=1,
        plain_rounds=3,
    )
    assert json.loads(printed)
