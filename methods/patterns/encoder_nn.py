"""The selectors that DAIL-SQL compares: a sentence encoder on the question, plain or masked."""

from collections.abc import Mapping, Sequence
from typing import Any

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.methods.encoders.contract import EncoderConfig
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder
from twinbench.methods.patterns.cosine import CosineNeighbour
from twinbench.methods.patterns.linking import Link, is_wordless, link
from twinbench.methods.patterns.nearest import GroupedIndex
from twinbench.methods.patterns.selection.voting import NeighbourConfig
from twinbench.tasks.patterns.contract import Pool
from twinbench.tasks.patterns.types import Asked

_MAX_TOKENS = 128
# DAIL-SQL's own two marks.
_MARKS = dict.fromkeys((Link.TABLE, Link.COLUMN, Link.PART), "<mask>") | dict.fromkeys(
    (Link.VALUE, Link.NUMBER), "<unk>"
)


class EncoderNeighbourConfig(EncoderConfig, NeighbourConfig):
    """The options of encoder-nn and masked-nn."""


class EncoderNeighbour(CosineNeighbour):
    """The nearest known questions by the cosine of a sentence encoder's embeddings.

    They vote on the examples. With `vote=false` they are the examples, as with LangChain's semantic selector,
    and are mostly on the same topic as the question.
    """

    version = 2
    config: EncoderNeighbourConfig
    rival_options = ("encoder",)

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The encoder's revision."""
        return encoder_inputs(config.encoder)

    def prepare(self) -> None:
        """Load the encoder."""
        self.encoder = load_encoder(self.config.encoder)

    def fit(self, pool: Pool) -> None:
        """Embed the known questions. A pool in a script that the encoder can't read is refused."""
        self.encoder.require_readable(pool.texts)
        super().fit(pool)

    def text_of(self, question: Asked) -> str:
        """What the encoder reads."""
        return question.text

    def directions(self, questions: Sequence[Asked]) -> Floats:
        """The embeddings, and zeros for a question without a letter or digit."""
        vectors = self.encoder.encode(list(map(self.text_of, questions)), self.context).copy()
        vectors[list(map(is_wordless, questions))] = 0
        return vectors

    def state(self) -> State:
        """The pool's vectors, and which encoder made them."""
        return self.vote_state() | {"encoder": self.encoder.identity.digest, "index": self.index.state()}

    def restore(self, state: State) -> None:
        """Take on what `state()` gave. An encoder that has changed since is refused."""
        self.encoder = load_encoder(self.config.encoder, state["encoder"])
        self.restore_vote(state)
        self.index = GroupedIndex(**state["index"])


class MaskedNeighbour(EncoderNeighbour):
    """The nearest known questions by a sentence encoder, once names and values are masked.

    They vote on the examples. With `vote=false` it is DAIL-SQL's masked question (Gao et al. 2024), its best
    selector that needs no draft query. Words that match a table or column of the schema become one mark, and
    numbers and values another. A value is what stands in quotes or is capitalised: cells aren't read.
    """

    def text_of(self, question: Asked) -> str:
        """The masked question."""
        return " ".join(link(question, _MAX_TOKENS).masked(_MARKS))
