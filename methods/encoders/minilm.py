"""Sentence embeddings from all-MiniLM-L6-v2 (Wang et al. 2020; Reimers and Gurevych 2019)."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context
from twinbench.core.files import cache_dir
from twinbench.core.hashing import digest
from twinbench.core.progress import progress_bar
from twinbench.methods.encoders.bert import Bert
from twinbench.methods.encoders.embedding_cache import EmbeddingCache
from twinbench.methods.encoders.minilm_files import REVISION, minilm_file
from twinbench.methods.encoders.subwords import WordPiece

DIMENSIONS = 384
_POSITIONS = 512
_CACHE_FORMAT = 1
# On a CPU, a batch should stay in the processor's cache.
_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 32_768
_MOST_PADDING = 0.1


class MiniLM:
    """Immutable and shared: to train `network`, or move it to a device, deep-copy it first."""

    def __init__(self, tokenizer: WordPiece, network: Bert) -> None:
        self.tokenizer = tokenizer
        self.network = network

    @staticmethod
    @cache
    def load() -> MiniLM:
        pieces = minilm_file("vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
        return MiniLM(WordPiece(pieces), Bert.from_checkpoint(load_file(minilm_file("model.safetensors"))))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def token_ids(self, texts: Sequence[str], max_tokens: int = 256) -> list[list[int]]:
        """With the start and end marks, which count towards `max_tokens`. The network takes 512 at most."""
        pieces = self.tokenizer.split(texts, min(max_tokens, _POSITIONS) - 2)
        return [[*self.tokenizer.opening, *ids, *self.tokenizer.closing] for ids in pieces]

    def encode(self, texts: Sequence[str], context: Context, max_tokens: int = 256) -> Floats:
        """(texts, 384), each of unit length."""
        places: dict[tuple[int, ...], int] = {}
        rows = [places.setdefault(tuple(ids), len(places)) for ids in self.token_ids(texts, max_tokens)]
        encode = self._encode_through_cache if context.use_cache else self.encode_ids
        return encode(list(places), context.device)[rows]

    @torch.inference_mode()
    def encode_ids(self, texts: Sequence[Sequence[int]], device: str) -> Floats:
        """The mean of the last layer over each text's tokens, scaled to unit length."""
        network = _on_device(self.network, device)
        lengths = [len(ids) for ids in texts]
        vectors = torch.empty(len(texts), DIMENSIONS, device=device)
        with progress_bar("MiniLM", sum(lengths)) as advance:
            for batch in _batches(lengths, _CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS):
                sizes = [lengths[row] for row in batch]
                ids = torch.tensor(
                    [[*texts[row], *[0] * (sizes[0] - lengths[row])] for row in batch], device=device
                )
                mask = torch.arange(sizes[0], device=device) < torch.tensor(sizes, device=device)[:, None]
                hidden = network(ids, None if sizes[0] == sizes[-1] else mask)
                vectors[batch] = functional.normalize((hidden * mask[..., None]).sum(1))
                advance(sum(sizes))
        return vectors.cpu().numpy()

    def _encode_through_cache(self, texts: Sequence[Sequence[int]], device: str) -> Floats:
        store = EmbeddingCache(cache_dir() / "minilm" / f"sentences-{REVISION[:12]}-v{_CACHE_FORMAT}.sqlite")
        keys = [digest(ids) for ids in texts]
        known = store.read(keys)
        missing = {key: ids for key, ids in zip(keys, texts, strict=True) if key not in known}
        if missing:
            fresh = dict(zip(missing, self.encode_ids(list(missing.values()), device), strict=True))
            store.write(fresh)
            known |= fresh
        return np.array([known[key] for key in keys], np.float32).reshape(-1, DIMENSIONS)


def _on_device(network: Bert, device: str) -> Bert:
    return network if device == "cpu" else _copy_to(network, device)


@lru_cache(maxsize=1)
def _copy_to(network: Bert, device: str) -> Bert:
    return copy.deepcopy(network).to(device)


def _batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Places of texts of about one length, the longest first."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        if batch:
            width, used = lengths[batch[0]], len(batch) * lengths[batch[0]]
            # A small batch costs more than its padding does.
            too_short = lengths[row] < (1 - _MOST_PADDING) * width and used >= tokens // 8
            if used + width > tokens or too_short:
                yield batch
                batch = []
        batch.append(row)
    if batch:
        yield batch
