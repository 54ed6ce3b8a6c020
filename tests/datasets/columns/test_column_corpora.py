"""The built-in column corpora, pinned by their counts and fingerprints."""

from functools import cache

import pytest

from twinbench.core.registry import Registry
from twinbench.datasets.columns import ENTRIES

# Tables, columns, pairs of tables, those with a match, matches, groups, and the fingerprint.
PINNED = {
    "gdc": (11, 1305, 10, 10, 259, 10, "7b6a3eadd2cc6624"),
    "t2d-sm": (178, 921, 89, 89, 209, 89, "f7caf3be6184a7ac"),
    "sotab-sm": (20, 242, 185, 128, 226, 20, "7a8cae4d6bf72bb9"),
    "alaska": (47, 1562, 531, 528, 17_309, 45, "632f9c44b7a25380"),
    "t2d-sm-dev": (172, 903, 86, 86, 229, 86, "dd5bd23cf907bf4f"),
    "sotab-sm-dev": (80, 782, 874, 593, 1063, 80, "402822dff1589483"),
    "alaska-dev": (21, 504, 210, 205, 7727, 20, "89fae9570fd42383"),
}


def adapter(name):
    return Registry("dataset", ENTRIES).load(name)()


@cache
def load(name):
    return adapter(name).load()


@pytest.mark.parametrize("name", PINNED)
def test_counts(mirror, name):
    corpus = load(name)
    assert PINNED[name] == (
        len(corpus.tables),
        sum(len(table.header) for table in corpus.tables.values()),
        len(corpus.pairs),
        sum(bool(pair.matches) for pair in corpus.pairs),
        sum(len(pair.matches) for pair in corpus.pairs),
        len({pair.group for pair in corpus.pairs}),
        corpus.fingerprint,
    )
    assert adapter(name).card.development == name.endswith("-dev")


@pytest.mark.parametrize("name", ["t2d-sm", "sotab-sm", "alaska"])
def test_a_development_corpus_shares_no_table_with_its_board(mirror, name):
    assert set(load(name).digests.values()).isdisjoint(load(f"{name}-dev").digests.values())


def test_the_order_of_columns_gives_nothing_away(mirror):
    # In the source, the first column of every table from DBpedia is the entity's name.
    corpus = load("t2d-sm-dev")
    first = [corpus.tables[pair.right].header[0] == "rdf-schema#label" for pair in corpus.pairs]
    assert 0 < sum(first) < len(first) / 2
