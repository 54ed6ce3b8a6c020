"""Words in a script that a learner has never met, compared by their characters.

A model that was fitted on one script gives much the same answer for any text in another, and so finds all
such texts alike. The learners therefore move a table by an offset that its foreign words decide.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.features.scripts import other_script
from twinbench.methods.features.spelling import spelling_vectors
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.tables.outline import table_text
from twinbench.methods.word_vectors.vectors import WordVectors

_LEAST_SHARE = 0.05  # of a vocabulary: a few quoted names teach no script


def learned_scripts(vocabulary: Iterable[str]) -> list[str]:
    """The scripts other than Latin in which a fair share of these words are written."""
    counts = Counter(map(other_script, vocabulary))
    return sorted(name for name, count in counts.items() if name and count >= _LEAST_SHARE * counts.total())


def refuse_foreign(tables: Sequence[Table], knows: Callable[[list[str]], bool] = lambda words: False) -> None:
    """For a model of version 1, which has no offsets: refuse tables that are mostly in other scripts.

    `knows` tells whether the model was trained on such words after all.
    """
    foreign = []
    for table in tables:
        words = [word for word in plain_words(table_text(table)) if word[0].isalpha()]
        others = list(filter(other_script, words))
        if 2 * len(others) > len(words) and not knows(others):
            foreign.append(others[0])
    if foreign and 2 * len(foreign) >= len(tables):
        raise UserError(
            f"This model is from twinbench 0.1.0, and can't read words such as {foreign[0][:20]!r}: it would "
            "find any two such tables alike. Train it again, or use `sketch`."
        )


def foreign_offsets(
    texts: Sequence[str], learned: Collection[str], vectors: WordVectors, dimensions: int
) -> Floats:
    """float32 (texts, dimensions), from the words that neither the learner nor its vectors can read.

    An offset's direction is those words' spelling, and its length follows their share of the text's words.
    Two wholly foreign texts with nothing in common are about 1 apart. Without foreign words it is zero.
    """
    offsets = np.zeros((len(texts), dimensions), np.float32)
    for row, text in enumerate(texts):
        if other_script(text) is None:
            continue
        words = sorted({word for word in plain_words(text) if word[0].isalpha()})
        foreign = [
            word for word in words if other_script(word) not in (None, *learned) and not vectors.reads(word)
        ]
        if foreign:
            total = spelling_vectors(foreign, dimensions).sum(axis=0)
            offsets[row] = total * (len(foreign) / len(words) / 2**0.5 / np.linalg.norm(total))
    return offsets
