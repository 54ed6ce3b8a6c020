"""What the sentence encoder makes of tables, and the sketch that has it for a part."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.core.contracts import Context
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import TextEncoder
from twinbench.methods.features.runs import offsets_of
from twinbench.methods.features.text_terms import TermField
from twinbench.methods.tables.hybrid.texts import COLUMN_TOKENS, column_texts
from twinbench.methods.tables.outline import MAX_TOKENS, Outline
from twinbench.methods.tables.sketch.reading import read
from twinbench.methods.tables.sketch.text_search import TextWeights
from twinbench.methods.tables.sketch.vocabulary import DIMENSIONS, Vocabulary
from twinbench.methods.tables.sketch.weighting import RECIPE, SketchRecipe

_CAPTION_SHARE = 0.5
TEXT_WEIGHTS = TextWeights(
    fields={
        TermField.WORDS: 4.0,
        TermField.PREFIXES: 1.4,
        TermField.PAIRS: 3.1,
        TermField.CELLS: 2.9,
        TermField.HEADER: 0.1,
        TermField.CAPTION: 1.0,
    },
    vectors=(0.0, 8.0, 2.0),
    words_lead=False,
)


def embed(texts: Sequence[str], encoder: TextEncoder, context: Context, tokens: int = MAX_TOKENS) -> Floats:
    """Unit vectors, or zeros for an empty text."""
    vectors = np.zeros((len(texts), encoder.dimensions), np.float32)
    if filled := [row for row, text in enumerate(texts) if text]:
        vectors[filled] = encoder.encode([texts[row] for row in filled], context, tokens)
    return vectors


def embed_tables(
    tables: Sequence[Table], outlines: Sequence[Outline], encoder: TextEncoder, context: Context
) -> dict[str, Floats]:
    """The vectors of each table's whole outline, of its caption, and the mean of its columns'."""
    columns = list(map(column_texts, tables))
    vectors = embed(list(chain.from_iterable(columns)), encoder, context, COLUMN_TOKENS)
    bounds = pairwise(offsets_of(np.array(list(map(len, columns)))))
    return {
        "whole": embed([outline.whole_text for outline in outlines], encoder, context),
        "caption": embed([outline.caption_text for outline in outlines], encoder, context),
        "columns": unit_rows(np.array([vectors[start:end].sum(axis=0) for start, end in bounds])),
    }


def recipe_for(encoder: TextEncoder) -> SketchRecipe:
    """The recipe of `sketch`, with shares for the two vectors that `readings_with` adds."""
    return SketchRecipe(
        RECIPE.views, ((DIMENSIONS, 2.0), (encoder.dimensions, 3.5), (encoder.dimensions, 2.5))
    )


def readings_with(
    tables: Sequence[Table], embeddings: dict[str, Floats], vocabulary: Vocabulary
) -> list[bytes]:
    """`sketch`'s readings, whose vectors go on with the embeddings of the table and of its columns."""
    topics = unit_rows(embeddings["whole"] + _CAPTION_SHARE * embeddings["caption"])
    return read(tables, vocabulary, more=np.hstack([topics, embeddings["columns"]]))
