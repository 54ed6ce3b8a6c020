"""Word vectors distilled from MiniLM: each word piece encoded alone, then reduced by PCA."""

import numpy as np
from threadpoolctl import threadpool_limits

from twinbench.core.errors import UserError
from twinbench.core.progress import notice
from twinbench.methods.encoders.minilm_files import REVISION
from twinbench.methods.encoders.subwords import WordPiece
from twinbench.methods.word_vectors.vector_cache import Entries, cached_vectors
from twinbench.methods.word_vectors.vector_kinds import PieceVectors, standardised


def distilled_vectors(dimensions: int) -> PieceVectors:
    pieces, matrix = cached_vectors("distilled", [REVISION, dimensions], lambda: _leading(dimensions))
    return PieceVectors(WordPiece(pieces), matrix)


def _leading(dimensions: int) -> Entries:
    pieces, components = cached_vectors("minilm", REVISION, _principal_components)
    if dimensions > components.shape[1]:
        raise UserError(f"vectors=minilm has {components.shape[1]} dimensions at most, not {dimensions}.")
    return zip(pieces, standardised(components[:, :dimensions]), strict=True)


def _principal_components() -> Entries:
    """All of them, the largest first, so that one computation serves every size."""
    from twinbench.methods.encoders.minilm import MiniLM

    encoder = MiniLM.load()
    notice("Distilling word vectors from MiniLM. This happens once.")
    tokenizer = encoder.tokenizer
    alone = [(*tokenizer.opening, piece, *tokenizer.closing) for piece in range(len(tokenizer.pieces))]
    # On the CPU whatever the device, so that the cache doesn't depend on which run filled it.
    vectors = encoder.encode_ids(alone, "cpu").astype(np.float64)
    vectors -= vectors.mean(axis=0)
    with threadpool_limits(1):  # or the last bits would depend on the number of cores
        axes = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1]
        # An axis's sign is arbitrary: fix it, so that machines agree.
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        return zip(tokenizer.pieces, vectors @ axes, strict=True)
