"""Vectors that another program made, in the place of a method that embeds tables."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Config
from twinbench.core.table import Table
from twinbench.methods.search.dense import DenseTextRetriever
from twinbench.tasks.search.contract import Hits
from twinbench.tasks.tables.contract import TableEmbedder


class VectorOptions(Config):
    """How two vectors are compared."""

    metric: Literal["cosine", "dot", "euclidean"] = Field(
        "cosine", description="How two vectors are compared"
    )


class GivenVectors(TableEmbedder):
    """Vectors from another program.

    twinbench compared them, and judged the scores as it does any method's. It can't check what the program
    was trained on.
    """

    config: VectorOptions
    # By a table's digest, or by a text. A query may have another vector than the same table has in the lake.
    table_vectors: Mapping[str, Floats]
    query_vectors: Mapping[str, Floats]

    def embed(self, tables: Sequence[Table]) -> Floats:
        """The given vectors of these tables of the lake."""
        return np.stack([self.table_vectors[table.digest] for table in tables])

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        """The given vectors of these queries."""
        return np.stack([self.query_vectors[text] for text in texts])

    @classmethod
    def retriever_class(cls) -> type[DenseTextRetriever]:
        """A retriever that looks up a query table's vector in `query_vectors`."""
        return _Retriever


class GivenVectorsWithoutLabels(GivenVectors):
    """Vectors from another program, which is said to have learnt from no label.

    twinbench compared them, and judged the scores as it does any such method's. It can't check what the
    program was trained on.
    """

    learns_from_labels = False


class GivenVectorsByDistance(GivenVectors):
    """Vectors from another program, compared by their distance. It serves `metric=euclidean`."""

    metric = "euclidean"


class _Retriever(DenseTextRetriever):
    method: GivenVectors

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        vectors = np.stack([self.method.query_vectors[query.digest] for query in queries])
        return self._nearest_to(vectors.astype("<f4"), self.nearest, k)
