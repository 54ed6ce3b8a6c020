"""How much of a text a model can read, and a vector for the rest."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.encoders.subwords import Subwords
from twinbench.methods.features.scripts import is_wide
from twinbench.methods.features.spelling import spelling_vectors
from twinbench.methods.features.tokens import spaced, tokenize

# Up to this share, as with a few foreign names in an English table, the model gets the text as it is.
_TOLERATED = 0.2
_MOST_CHARACTERS = 8192  # far more than a model reads


@dataclass(frozen=True)
class ReadableText:
    """A text as the model gets it, and the words that are compared by their characters instead."""

    text: str
    unreadable_share: float = 0.0  # of its letters
    spelt: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, tokenizer: Subwords) -> ReadableText:
        """Take the unreadable words out of the text, if they are more than a few."""
        if text.isascii():
            return cls(text)
        start = text[:_MOST_CHARACTERS]
        words = tokenize(start)
        suspects = [word for word in dict.fromkeys(words) if not word.isascii()]
        ids, counts = tokenizer.split_words(suspects)
        unknown = tokenizer.with_unknown_piece(ids, counts) & (counts > 0)
        unreadable = {
            word for word, odd in zip(suspects, unknown, strict=True) if odd or tokenizer.lacks_script(word)
        }
        if not unreadable:
            return cls(text)
        spelt = tuple(word for word in words if word in unreadable)
        lost = sum(1 + is_wide(character) for character in "".join(spelt) if not character.isascii())
        kept = [word for word in words if word not in unreadable]
        share = lost / (lost + sum(map(str.isalnum, "".join(kept))))
        if share <= _TOLERATED:
            return cls(text, share)
        parts = (part for part in spaced(start).split() if unreadable.isdisjoint(tokenize(part)))
        return cls(" ".join(parts), share, spelt)

    def completed(self, vector: Floats) -> Floats:
        """The model's unit vector for `text`, mixed with that of the spelt words by their share."""
        counts = Counter(self.spelt)
        spelling = np.sqrt(list(counts.values())) @ spelling_vectors(list(counts), len(vector))
        spelling *= np.sqrt(self.unreadable_share) / np.linalg.norm(spelling)
        mixed = np.sqrt(1 - self.unreadable_share) * vector + spelling
        return np.asarray(mixed / np.linalg.norm(mixed))
