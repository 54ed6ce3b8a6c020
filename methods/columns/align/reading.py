"""How `align` and `align-plus` read a table, and what they compare. Matching and training share this."""

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.core.contracts import Context
from twinbench.core.table import Table
from twinbench.methods.columns.align.name_guesser import NameGuesser
from twinbench.methods.encoders.contract import TextEncoder
from twinbench.methods.features.columns.contents import table_contents
from twinbench.methods.features.columns.headers import header_words, is_placeholder
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.columns.profiles import TableProfile
from twinbench.methods.features.columns.similarities import crossed, similarities
from twinbench.methods.features.columns.texts import column_text
from twinbench.methods.word_vectors.distilled import distilled_vectors

_DIMENSIONS = 256
_ENCODED_CELLS, _CELL_CHARACTERS, _MOST_TOKENS = 8, 40, 48


def load_lexicon() -> Lexicon:
    """The lexicon, with the word vectors that are distilled from MiniLM."""
    vectors = distilled_vectors(_DIMENSIONS)
    return Lexicon(vectors.lookup, vectors.tokenizer.pieces)


def read_profile(table: Table, lexicon: Lexicon, guesser: NameGuesser) -> TableProfile:
    """The table's profile, with a guess at each column's name."""
    profile = TableProfile.of(table, lexicon)
    return profile.with_vectors(guessed_name=guesser.guess(profile))


def with_embeddings(
    profile: TableProfile, table: Table, encoder: TextEncoder, context: Context
) -> TableProfile:
    """The table's profile, with an encoder's vectors of each name, and of each name with some values."""
    names = ["" if is_placeholder(header) else " ".join(header_words(header)) for header in table.header]
    texts = [
        column_text(name, [cell[:_CELL_CHARACTERS] for cell in column.examples[:_ENCODED_CELLS]])
        for name, column in zip(names, table_contents(table), strict=True)
    ]
    has_text = np.array([[bool(text)] for text in names + texts])
    of_names, of_columns = np.split(encoder.encode(names + texts, context, _MOST_TOKENS) * has_text, 2)
    # The mean holds what all the columns have in common, such as the table's subject.
    centred = unit_rows(of_columns - of_columns.sum(axis=0) / (len(texts) + 4)) * has_text[len(names) :]
    return profile.with_vectors(encoded_name=of_names, encoded_column=of_columns, encoded_centred=centred)


def all_similarities(left: TableProfile, right: TableProfile, rows: slice) -> dict[str, Floats]:
    """The profiles' similarities, and how near one column's name is to the guess at the other's."""
    found = similarities(left, right, rows)
    found["name_as_guessed"] = crossed(left, right, rows, "name_vector", "guessed_name")
    return found
