"""A small synthetic lake with plain answers, and retrievers for it."""

import csv
from typing import ClassVar

import numpy as np

from twinbench.core.contracts import Context, Dataset
from twinbench.core.options import config_class
from twinbench.core.table import Table
from twinbench.datasets.synthetic import synthetic_card
from twinbench.tasks.search.contract import Hits, Retriever
from twinbench.tasks.search.types import Query, SearchCorpus
from twinbench.tasks.tables.contract import TableEmbedder

TOPICS = ("river", "bread", "train", "opera")


def made(kind, **options):
    return kind.create(config_class(kind)(**options), Context())


def topic_table(topic, number, rows=6):
    body = [
        [f"{topic} {'abcdefghij'[(number + row) % 10]}", f"{topic}{number}x{row}", str(row)]
        for row in range(rows)
    ]
    return Table.of([[f"{topic} name", "code", "count"], *body])


def toy_tables(per_topic=4):
    return {f"{topic}_{n}.csv": topic_table(topic, n) for topic in TOPICS for n in range(per_topic)}


def toy_truth(tables):
    """The first table of each topic is a query, and is listed among its own relevant tables."""
    return {f"{topic}_0.csv": [name for name in tables if name.startswith(topic)] for topic in TOPICS}


def toy_corpus(per_topic=4):
    tables = toy_tables(per_topic)
    return SearchCorpus.of(
        tables, [Query(q, dict.fromkeys(found, 1)) for q, found in toy_truth(tables).items()]
    )


def write_tables(folder, tables):
    for name, table in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table.rows)


class Given(Dataset):
    card = synthetic_card("Made for a test.")

    def __init__(self, corpus):
        self.corpus = corpus

    def load(self):
        return self.corpus


class SharedCells(Retriever):
    """As simple as a retriever gets."""

    def index(self, lake):
        self.cells = [{cell for row in table.rows for cell in row} for table in lake]

    def search(self, queries, k):
        asked = ({cell for row in query.rows for cell in row} for query in queries)
        return [Hits.best([len(own & cells) for cells in self.cells], k) for own in asked]


class LetterCounts(TableEmbedder):
    """It notes each table that it embeds while caches are allowed."""

    learns_from_labels = False
    embedded: ClassVar[list] = []

    def embed(self, tables):
        if self.context.use_cache:
            self.embedded.extend(tables)
        texts = [" ".join(cell for row in table.rows for cell in row) for table in tables]
        counts = np.array([[text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts])
        return counts / np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1)
