"""Word vectors distilled from an encoder: each word piece encoded alone, then reduced by PCA."""

import numpy as np

from twinbench.core.arrays import unit_rows
from twinbench.core.errors import UserError
from twinbench.core.progress import notice
from twinbench.methods.encoders import minilm
from twinbench.methods.encoders.contract import MINILM
from twinbench.methods.encoders.identity import identify
from twinbench.methods.encoders.loading import load_encoder, load_tokenizer
from twinbench.methods.encoders.subwords import WordPiece
from twinbench.methods.word_vectors.vector_cache import Entries, cached_vectors
from twinbench.methods.word_vectors.vector_kinds import PieceVectors, standardised


def distilled_vectors(dimensions: int, encoder: str = MINILM) -> PieceVectors:
    """The encoder's pieces in their leading `dimensions`. Once cached, they are mapped, and need no torch."""
    identity = identify(encoder)

    def leading() -> Entries:
        pieces, components = cached_vectors(
            "components", identity.digest, lambda: _principal_components(encoder)
        )
        if dimensions > components.shape[1]:
            raise UserError(
                f"Word vectors from {encoder} have {components.shape[1]} dimensions at most, not "
                f"{dimensions}. Lower the option `dimensions`."
            )
        return zip(pieces, standardised(components[:, :dimensions]), strict=True)

    pieces, matrix = cached_vectors("distilled", [identity.digest, dimensions], leading)
    # The default's pieces are all of its tokenizer, so nothing else has to be read.
    tokenizer = WordPiece(pieces) if identity == minilm.IDENTITY else load_tokenizer(identity)
    return PieceVectors(tokenizer, matrix)


def _principal_components(name: str) -> Entries:
    """The pieces in all principal components, the largest first, so that one result serves every size."""
    from threadpoolctl import threadpool_limits

    encoder = load_encoder(name)
    notice(f"Distilling word vectors from {name}. This happens once.")
    tokenizer = encoder.tokenizer
    alone = [(*tokenizer.opening, piece, *tokenizer.closing) for piece in range(len(tokenizer.pieces))]
    # On the CPU whatever the device, so that the cache doesn't depend on which run filled it.
    vectors = unit_rows(encoder.network.embed(alone, "cpu").astype(np.float64))
    vectors -= vectors.mean(axis=0)
    with threadpool_limits(1):  # or the last bits would depend on the number of cores
        axes = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1]
        # An axis's sign is arbitrary: fix it, so that machines agree.
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        return zip(tokenizer.pieces, vectors @ axes, strict=True)
