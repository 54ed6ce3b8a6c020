"""BERT's uncased WordPiece tokenizer, from its list of pieces: a saved model holds nothing more."""

from collections.abc import Iterable, Sequence
from typing import Self

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers


class WordPiece:
    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = tuple(pieces)
        ids = {piece: number for number, piece in enumerate(pieces)}
        self.unknown, self.start, self.end = (ids[name] for name in ("[UNK]", "[CLS]", "[SEP]"))
        tokenizer = Tokenizer(models.WordPiece(ids, max_input_chars_per_word=100))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        # tokenizers 1.0 added this step. Older ones are allowed because transformers needs them.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def split(self, texts: Iterable[str], limit: int | None = None) -> list[list[int]]:
        """The ids of each text's first `limit` pieces, without start and end marks."""
        # The library refuses half a surrogate pair, which JSON can hold.
        return [self._tokenizer.encode(text.encode(errors="ignore").decode()).ids[:limit] for text in texts]

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[str, ...]]]:
        return type(self), (self.pieces,)

    def __deepcopy__(self, memo: object) -> Self:
        return self
