"""Ten times the pairs and tables, or the questions: one fold, each size in a new process."""

from dataclasses import replace
from functools import partial

import pytest
from speed.fold_cost import in_new_process

from twinbench.running.corpora import load_dataset


def tenth_of_tables(corpus):
    """Whole queries, so that tables shrink with pairs."""
    queries = set(sorted({pair.query for pair in corpus.pairs})[::10])
    pairs = tuple(pair for pair in corpus.pairs if pair.query in queries)
    return replace(
        corpus, pairs=pairs, tables={n: corpus.tables[n] for p in pairs for n in (p.query, p.candidate)}
    )


def tenth_of_questions(corpus):
    return replace(corpus, questions=corpus.questions[::10])


@pytest.mark.parametrize(
    ("method", "options", "dataset", "tenth"),
    [
        ("tabsim", {"epochs": 2}, "arxiv", tenth_of_tables),
        ("lr", {}, "arxiv", tenth_of_tables),
        ("tfidf", {}, "arxiv", tenth_of_tables),
        ("sps", {"epochs": 2}, "wikisql", tenth_of_questions),
        ("tfidf-nn", {}, "wikisql", tenth_of_questions),
    ],
)
def test_ten_times_the_data(mirror, minilm, benchmark, finding, method, options, dataset, tenth):
    corpus, measure = load_dataset(dataset).corpus, partial(in_new_process, method, options)
    small_seconds, small_mb = measure(tenth(corpus))
    seconds, mb = benchmark.pedantic(measure, (corpus,))
    finding(
        f"{method} at ten times the data: time",
        seconds / small_seconds,
        10,
        f"{seconds:.2f} s beside {small_seconds:.2f} s",
        at_most=True,
    )
    finding(
        f"{method} at ten times the data: memory",
        mb / small_mb,
        10,
        f"{mb:.0f} MB beside {small_mb:.0f} MB",
        at_most=True,
    )
    assert mb < 4096
