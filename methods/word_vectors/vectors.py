"""Word vectors, by the name or path that the `vectors` option gives."""

from pathlib import Path

from twinbench.core.contracts import Context
from twinbench.core.errors import UserError, unknown
from twinbench.methods.encoders.contract import MINILM
from twinbench.methods.word_vectors.distilled import distilled_vectors
from twinbench.methods.word_vectors.skipgram import CONTEXTS, skipgram_vectors
from twinbench.methods.word_vectors.vector_files import file_vectors
from twinbench.methods.word_vectors.vector_kinds import RandomVectors, WordVectors

__all__ = ["SOURCES", "WordVectors", "load_word_vectors"]

SOURCES = ("minilm", "random", *CONTEXTS)


def load_word_vectors(source: str, dimensions: int, context: Context, encoder: str = MINILM) -> WordVectors:
    """Load the vectors that `source` names: one of SOURCES, or the path of a word2vec or GloVe file.

    A file's own size wins over `dimensions`. "minilm" is the vectors distilled from `encoder`, which no other
    source uses.
    """
    if source == "minilm":
        return distilled_vectors(dimensions, encoder)
    if source == "random":
        return RandomVectors(dimensions, context.seed)
    if source in CONTEXTS:
        return skipgram_vectors(source, context.unlabelled_tables(), dimensions)
    path = Path(source).expanduser()
    if not path.is_file():
        raise UserError(f"{unknown('word vectors', source, SOURCES)} Or give the path of a file that exists.")
    return file_vectors(path)
