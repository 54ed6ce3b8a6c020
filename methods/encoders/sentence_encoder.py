"""A sentence-transformers model (Reimers and Gurevych 2019) as a text encoder."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.core.contracts import Context
from twinbench.core.files import cache_dir
from twinbench.core.hashing import digest
from twinbench.methods.encoders.contract import Identity, TextEncoder
from twinbench.methods.encoders.embedding_cache import EmbeddingCache
from twinbench.methods.encoders.layout import ModelLayout
from twinbench.methods.encoders.reading import ReadableText
from twinbench.methods.encoders.subwords import Subwords

if TYPE_CHECKING:
    from twinbench.methods.encoders.network import SentenceNetwork

_CACHE_FORMAT = 2


class SentenceEncoder(TextEncoder):
    """The model's own tokenizer, prompts, transformer, pooling and head."""

    def __init__(
        self, identity: Identity, layout: ModelLayout, tokenizer: Subwords, network: SentenceNetwork
    ) -> None:
        self.identity = identity
        self.layout = layout
        self.tokenizer = tokenizer
        self.network = network
        self.dimensions = network.dimensions
        self.default_prompt = layout.default_prompt

    def encode(
        self, texts: Sequence[str], context: Context, max_tokens: int | None = None, prompt: str | None = None
    ) -> Floats:
        """As `TextEncoder.encode`. For readable text, these are `model_vectors` at unit length."""
        return self._directions_and_lengths(texts, context, max_tokens, prompt)[0]

    def encode_with_lengths(
        self, texts: Sequence[str], context: Context, max_tokens: int | None = None, prompt: str | None = None
    ) -> Floats:
        """As `encode`, with each vector as long as the model makes it: for inner products and distances."""
        directions, lengths = self._directions_and_lengths(texts, context, max_tokens, prompt)
        return directions * lengths

    def _directions_and_lengths(
        self, texts: Sequence[str], context: Context, max_tokens: int | None, prompt: str | None
    ) -> tuple[Floats, Floats]:
        readings = [ReadableText.of(text, self.tokenizer) for text in texts]
        vectors = self.model_vectors([reading.text for reading in readings], context, max_tokens, prompt)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        directions = unit_rows(vectors)
        for row, reading in enumerate(readings):
            if reading.spelt:
                directions[row] = reading.completed(directions[row])
        return directions, lengths

    def prompt_for(self, role: Literal["query", "passage"]) -> str | None:
        """As `TextEncoder.prompt_for`, by the names that sentence-transformers looks for."""
        names = ("query",) if role == "query" else ("document", "passage", "corpus")
        # Saving a model adds an empty "document" prompt, even beside a "passage" one.
        return next(filter(None, map(self.layout.prompts.get, names)), None)

    def unreadable_share(self, text: str) -> float:
        """As `TextEncoder.unreadable_share`."""
        return ReadableText.of(text, self.tokenizer).unreadable_share

    def model_vectors(
        self, texts: Sequence[str], context: Context, max_tokens: int | None = None, prompt: str | None = None
    ) -> Floats:
        """What sentence-transformers gives: of unit length only if the model says so, and for any script."""
        prompt = self.layout.default_prompt if prompt is None else self.layout.prompts.get(prompt, prompt)
        prompt_tokens = len(self.token_ids([prompt])[0]) - len(self.tokenizer.closing) if prompt else 0
        distinct: dict[tuple[int, ...], int] = {}
        marked = self.token_ids([prompt + text for text in texts], max_tokens)
        rows = [distinct.setdefault(tuple(ids), len(distinct)) for ids in marked]
        embed = self._embed_through_cache if context.use_cache else self.network.embed
        return embed(list(distinct), context.device, prompt_tokens)[rows]

    def token_ids(self, texts: Sequence[str], max_tokens: int | None = None) -> list[list[int]]:
        """Each text's token ids with its start and end marks, cut to `max_tokens` and the model's limit."""
        opening, closing = self.tokenizer.opening, self.tokenizer.closing
        limit = min(max_tokens or self.layout.max_tokens, self.layout.architecture.most_tokens)
        cased = map(str.lower, texts) if self.layout.lower_case else texts
        pieces = self.tokenizer.split(cased, max(limit - len(opening) - len(closing), 1))
        return [[*opening, *ids, *closing] or [0] for ids in pieces]

    def _embed_through_cache(self, texts: Sequence[Sequence[int]], device: str, prompt_tokens: int) -> Floats:
        # Devices round differently, and a run's scores must not depend on which one filled the cache.
        name = digest(_CACHE_FORMAT, self.identity.digest, device)[:24]
        store = EmbeddingCache(cache_dir() / "encoders" / f"{name}.sqlite")
        keys = [digest(ids, prompt_tokens) for ids in texts]
        known = store.read(keys)
        missing = {key: ids for key, ids in zip(keys, texts, strict=True) if key not in known}
        if missing:
            vectors = self.network.embed(list(missing.values()), device, prompt_tokens)
            fresh = dict(zip(missing, vectors, strict=True))
            store.write(fresh)
            known |= fresh
        return np.array([known[key] for key in keys], np.float32).reshape(-1, self.dimensions)
