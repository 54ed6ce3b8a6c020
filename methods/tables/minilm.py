"""A strong baseline that needs no training."""

from collections.abc import Mapping
from typing import Any

from twinbench.methods.encoders.contract import MINILM
from twinbench.methods.encoders.loading import encoder_inputs
from twinbench.methods.tables.encoder import EncoderTablesConfig, SentenceTables
from twinbench.methods.tables.outline import MAX_TOKENS


class MiniLMTables(SentenceTables):
    """Cosine of untrained sentence embeddings.

    all-MiniLM-L6-v2 reads a table as one text of at most 128 tokens: the caption if there is one, the header,
    and the commonest cells. The order of columns and of data rows makes no difference. It learns nothing,
    and refuses input that is mostly in a script other than Latin.
    """

    version = 2

    @property
    def options(self) -> EncoderTablesConfig:
        """Fixed: `encoder` is the method that has options."""
        return EncoderTablesConfig(encoder=MINILM, max_tokens=MAX_TOKENS, prompt=None, query_prompt=None)

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The encoder's revision."""
        return encoder_inputs(MINILM)
