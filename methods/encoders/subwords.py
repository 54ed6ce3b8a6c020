"""A model's tokenizer, and what it can and can't read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from twinbench.core.arrays import Bools, Ints
from twinbench.core.contracts import State
from twinbench.methods.features.scripts import other_script

# English vocabularies hold up to about 250 stray letters of a script; one that was trained on it, thousands.
_FEWEST_PIECES_OF_A_SCRIPT = 350
_UNKNOWN_PIECES = ("[UNK]", "<unk>")


class Subwords:
    """Splits text into a model's pieces. Immutable, so copies of a method share one."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        self.unknown = [id_ for id_ in map(tokenizer.token_to_id, _UNKNOWN_PIECES) if id_ is not None]
        probe = tokenizer.encode("a")
        marks = probe.special_tokens_mask
        first, last = marks.index(0), len(marks) - marks[::-1].index(0)
        # The marks that the model expects before and after a text.
        self.opening: list[int] = probe.ids[:first]
        self.closing: list[int] = probe.ids[last:]

    @cached_property
    def pieces(self) -> tuple[str, ...]:
        """Each piece, by its id."""
        return tuple(
            self._tokenizer.id_to_token(id_) or "" for id_ in range(self._tokenizer.get_vocab_size())
        )

    def split(self, texts: Iterable[str], limit: int | None = None) -> list[list[int]]:
        """The ids of each text's first `limit` pieces, without start and end marks."""
        encode = self._tokenizer.encode
        return [encode(_well_formed(text), add_special_tokens=False).ids[:limit] for text in texts]

    def split_words(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        """The ids of all the words' pieces in one array, and how many each word has."""
        # Some vocabularies tell a word's first piece by the space before it.
        spaced = [f" {word if word.isascii() else _well_formed(word)}" for word in words]
        encoding = self._tokenizer.encode(spaced, is_pretokenized=True, add_special_tokens=False)
        owners = np.array(encoding.word_ids, np.int64)
        return np.array(encoding.ids, np.int64), np.bincount(owners, minlength=len(words))

    def lacks_script(self, word: str) -> bool:
        """Whether the word is in a script that the model could only spell out, letter by letter."""
        script = other_script(word)
        return script is not None and script not in self._scripts

    def with_unknown_piece(self, ids: Ints, counts: Ints) -> Bools:
        """Which words of a `split_words` hold a character that the vocabulary lacks, or have no piece."""
        owners = np.repeat(np.arange(len(counts)), counts)
        unknown: Bools = counts == 0
        unknown[owners[np.isin(ids, self.unknown)]] = True
        return unknown

    def state(self) -> State:
        """All that `from_state` needs, as JSON values."""
        return {"tokenizer": self._tokenizer.to_str()}

    @staticmethod
    def from_state(state: State) -> Subwords:
        """The tokenizer whose `state()` this is."""
        if "pieces" in state:
            return WordPiece(state["pieces"])
        return Subwords(Tokenizer.from_str(state["tokenizer"]))

    @cached_property
    def _scripts(self) -> set[str | None]:
        ids = [id_ for id_, piece in enumerate(self.pieces) if not piece.isascii()]
        pieces = {self._tokenizer.decode([id_]).strip("# ") for id_ in ids}
        counts = Counter(map(other_script, pieces))
        return {script for script, count in counts.items() if count >= _FEWEST_PIECES_OF_A_SCRIPT}

    def __reduce__(self) -> tuple[Any, ...]:
        return Subwords.from_state, (self.state(),)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class WordPiece(Subwords):
    """BERT's uncased tokenizer, from its list of pieces."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = tuple(pieces)
        ids = dict(zip(pieces, range(len(pieces)), strict=True))
        tokenizer = Tokenizer(models.WordPiece(ids, max_input_chars_per_word=100))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"]))
        super().__init__(tokenizer)

    def state(self) -> State:
        """The list of pieces."""
        return {"pieces": list(self.pieces)}


def _well_formed(text: str) -> str:
    """The text without any half of a surrogate pair, which JSON can hold and the library refuses."""
    return text.encode(errors="ignore").decode()
