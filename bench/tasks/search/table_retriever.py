"""How a table method takes part in search: the base of its adapters, and the two hooks that it may use."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, Self, TypeVar

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context, State
from twinbench.core.table import Table
from twinbench.tasks.search.contract import StoredRetriever
from twinbench.tasks.search.slices import training_pairs
from twinbench.tasks.tables.contract import TableMethod, TablePair, distinct_tables

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MethodT = TypeVar("MethodT", bound=TableMethod)


class TableRetriever(StoredRetriever, Generic[MethodT]):
    """Search with a table method, `self.method`, whose config, context and state are the retriever's own.

    A table method brings a retriever of its own with a class method `retriever_class()` that returns a
    subclass of this. Without one it gets the adapter that suits its kind.
    """

    method: MethodT

    @classmethod
    def around(cls, method: MethodT) -> Self:
        """The retriever of a method that is prepared already, and perhaps fitted."""
        retriever = cls(method.config, method.context)
        retriever.method = method
        return retriever

    @property
    def context(self) -> Context:
        """The run's context. Setting it sets the table method's too."""
        return self._context

    @context.setter
    def context(self, context: Context) -> None:
        self._context = context
        if hasattr(self, "method"):
            self.method.context = context

    def fit(self, lake: Sequence[Table]) -> None:
        """Fit the table method, if it has a fit(), on pairs made from the lake."""
        kind = type(self.method)
        if kind.fit is not TableMethod.fit:
            self.method.fit(*training_pairs(lake, kind))

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Raise UserError if the table method can't read these tables."""
        self.method.require_readable(tables)

    def state(self) -> State:
        """The table method's state, so that a model that was trained on pairs can also search."""
        return self.method.state()

    def restore(self, state: State) -> None:
        """Restore the table method."""
        self.method.restore(state)


class LexicalMethod(TableMethod):
    """A table method whose score follows from inner products of sparse vectors. It gets an inverted index.

    To answer keywords and questions too, define `text_features(texts)`, which gives the views of texts.
    """

    @abstractmethod
    def features(self, tables: Sequence[Table]) -> Sequence[csr_array]:
        """One (tables, features) matrix for each view of a table, such as its caption and its cells.

        A row depends on its table alone. A view's width is fixed once fitted, and below 2**32.
        """

    def similarity(self, products: Floats, left: Floats, right: Floats) -> Floats:
        """The scores of pairs, from their inner products and each side's squared lengths, all (views, pairs).

        By default, the mean product. A pair that shares no feature must score lowest: the index skips it.
        """
        return np.asarray(products.mean(axis=0))

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """Score each pair by the similarity() of its features."""
        if not pairs:
            return np.zeros(0)
        tables, sides = distinct_tables(pairs)
        views = self.features(tables)
        left, right = sides.T
        products = np.array([view[left].multiply(view[right]).sum(axis=1) for view in views], dtype=float)
        lengths = np.array([view.multiply(view).sum(axis=1) for view in views], dtype=float)
        return self.similarity(products, lengths[:, left], lengths[:, right])
