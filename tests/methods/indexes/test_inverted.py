import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.toy_lakes import made
from twinbench.core.registry import find_dataset, methods
from twinbench.methods.indexes import documents, inverted
from twinbench.methods.indexes.inverted import InvertedIndex
from twinbench.methods.indexes.top_k import top_k, top_k_of_rows
from twinbench.methods.search.adapters import retriever_for
from twinbench.tasks.search.contract import Previous, Retriever

quick = settings(max_examples=30, derandomize=True, deadline=None)
VECTORS = st.dictionaries(st.sampled_from([*range(12), 2**35]), st.integers(1, 5), max_size=8)


def batches_of(lake):
    return (documents.unpack([documents.pack(list(each), list(each.values()))]) for each in lake)


def assert_holds(index, lake, query):
    terms, weights = np.array(list(query), int), np.array(list(query.values()), float)
    expected = [sum(query[term] * each.get(term, 0) for term in query) for each in lake]
    assert index.products(terms, weights).tolist() == expected
    assert index.frequencies(terms).tolist() == [sum(term in each for each in lake) for term in query]
    assert index.terms.tolist() == sorted(set().union(*lake))


@quick
@given(st.lists(VECTORS, min_size=1, max_size=8), st.lists(VECTORS, max_size=3), VECTORS, st.data())
def test_it_gives_inner_products_whatever_its_batches_and_after_any_update(lake, more, query, data):
    order = data.draw(st.permutations(range(len(lake) + len(more))))
    order = np.array(order[: data.draw(st.integers(1, len(order)))])
    after = [[*lake, *more][row] for row in order]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        patch.object(inverted, "_POSTINGS_AT_ONCE", data.draw(st.sampled_from([7, 10**6]))),
        patch.object(inverted, "_MARKS_A_BLOCK", 4),
    ):
        old, new = Path(folder, "old"), Path(folder, "new")
        assert_holds(InvertedIndex.write(old, batches_of(lake)), lake, query)
        previous = Previous(old, np.where(order < len(lake), order, -1))
        added = batches_of(each for each, row in zip(after, order, strict=True) if row >= len(lake))
        assert_holds(InvertedIndex.write(new, added, previous), after, query)


@pytest.mark.parametrize("name", ["bm25", "headers", "tfidf", "jaccard"])
def test_an_updated_word_index_reads_only_new_tables_and_answers_as_a_new_one(name, tmp_path):
    lake, method = list(find_dataset("demo-lake").adapter.load().lake)[:30], made(methods().load(name))
    retriever = method if isinstance(method, Retriever) else retriever_for(method)
    retriever.fit(lake)
    readings, rows = retriever.read(lake), np.array([29, *range(5, 25), 27])

    def answers(name, readings, previous=None):
        (tmp_path / name).mkdir()
        retriever.write_index(readings, tmp_path / name, previous)
        retriever.open_index(tmp_path / name)
        return [(hits.positions.tolist(), hits.scores.tolist()) for hits in retriever.search(lake[::4], 8)]

    answers("old", readings[:25])
    only_new = [readings[row] if row >= 25 else None for row in rows]
    previous = Previous(tmp_path / "old", np.where(rows < 25, rows, -1))
    assert answers("updated", only_new, previous) == answers("fresh", [readings[row] for row in rows])


@quick
@given(st.lists(st.lists(st.integers(0, 4), max_size=6), max_size=5), st.integers(1, 4))
def test_the_top_of_each_row_is_the_start_of_a_stable_sort(rows, k):
    offsets, expected = np.cumsum([0, *map(len, rows)]), []
    for start, row in zip(offsets, rows, strict=False):
        expected += sorted(start + entry for entry in sorted(range(len(row)), key=lambda at: -row[at])[:k])
    assert top_k_of_rows(offsets, np.array([value for row in rows for value in row]), k).tolist() == expected


@pytest.mark.parametrize("count", [0, 3, 500, 20_000])
def test_top_k_is_the_start_of_a_stable_sort(count):
    scores = np.random.default_rng(count).integers(0, 3000, count).astype(np.float32)
    assert top_k(scores, 7).tolist() == np.argsort(-scores, kind="stable")[:7].tolist()
