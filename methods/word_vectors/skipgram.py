"""Skip-gram vectors trained on unlabelled tables (TabSim, section V-B)."""

import random
from collections.abc import Callable, Iterator, Sequence

from twinbench.core.errors import UserError, install_advice
from twinbench.core.progress import notice
from twinbench.core.table import Table
from twinbench.methods.features.tokens import tokenize
from twinbench.methods.word_vectors.vector_cache import Entries, cached_vectors
from twinbench.methods.word_vectors.vector_kinds import ListedVectors, standardised

_SHUFFLES = 10
# A few long tables and cells would otherwise take most of the time.
_ROWS = 9
_CELL_TOKENS = 4
_SEED = 0
_SETTINGS = {"sg": 1, "window": 5, "negative": 5, "min_count": 3, "sample": 1e-4, "seed": _SEED}


def _cells(table: Table) -> list[list[list[str]]]:
    return [[tokenize(cell)[:_CELL_TOKENS] for cell in row] for row in table.rows[:_ROWS]]


def table_contexts(tables: Sequence[Table]) -> Iterator[list[str]]:
    """A sentence for each table: its caption, then its rows."""
    for table in tables:
        yield tokenize(table.caption) + [word for row in _cells(table) for cell in row for word in cell]


def column_contexts(tables: Sequence[Table]) -> Iterator[list[str]]:
    """Ten sentences for each column: its cells, header included, each time in another order."""
    shuffler = random.Random(_SEED)
    columns = [list(column) for table in tables for column in zip(*_cells(table), strict=True)]
    for _ in range(_SHUFFLES):
        for column in columns:
            shuffler.shuffle(column)
            yield [word for cell in column for word in cell]


# How to make the sentences, and the passes over them. Either way each cell is seen ten times.
CONTEXTS: dict[str, tuple[Callable[[Sequence[Table]], Iterator[list[str]]], int]] = {
    "tables": (table_contexts, _SHUFFLES),
    "columns": (column_contexts, 1),
}


def skipgram_vectors(kind: str, tables: Sequence[Table], dimensions: int) -> ListedVectors:
    """Train vectors on the tables, or load those cached for the same content. `kind` is one of CONTEXTS."""
    content = [
        [table.digest for table in tables],
        dimensions,
        _settings(kind),
        _SHUFFLES,
        _ROWS,
        _CELL_TOKENS,
    ]
    return ListedVectors(*cached_vectors(kind, content, lambda: _train(kind, tables, dimensions)))


def _settings(kind: str) -> dict[str, float]:
    """The settings for gensim. In `min_count`, a word's shuffled copies count as one occurrence."""
    copies = _SHUFFLES // CONTEXTS[kind][1]
    return {**_SETTINGS, "min_count": _SETTINGS["min_count"] * copies}


def _train(kind: str, tables: Sequence[Table], dimensions: int) -> Entries:
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise UserError(f"vectors={kind} needs gensim. {install_advice('word2vec')}") from error
    notice(f"Training skip-gram vectors on {len(tables):,} unlabelled tables. This happens once.")
    contexts, epochs = CONTEXTS[kind]
    sentences = list(contexts(tables))
    # One worker: with more, the result depends on their timing.
    model = Word2Vec(vector_size=dimensions, workers=1, **_settings(kind))
    model.build_vocab(sentences)
    if not model.wv.index_to_key:
        raise UserError(f"vectors={kind} found too few words in the unlabelled tables. Choose other vectors.")
    model.train(sentences, total_examples=len(sentences), epochs=epochs)
    return zip(model.wv.index_to_key, standardised(model.wv.vectors), strict=True)
