"""A strong baseline that needs no training: the default of `compare` and `index`."""

from collections.abc import Sequence

from twinbench.core.arrays import Floats
from twinbench.core.table import Table
from twinbench.methods.encoders.minilm import MiniLM
from twinbench.methods.tables.outline import MAX_TOKENS, Outline
from twinbench.tasks.tables.contract import TableEmbedder


class MiniLMTables(TableEmbedder):
    """Cosine of untrained sentence embeddings.

    all-MiniLM-L6-v2 reads a table as one text of at most 128 tokens: the caption if there is one, the header,
    and the commonest cells. The order of columns and of data rows makes no difference. It learns nothing.
    """

    learns_from_labels = False

    def prepare(self) -> None:
        self.encoder = MiniLM.load()

    def embed(self, tables: Sequence[Table]) -> Floats:
        return self.encoder.encode(
            [Outline.of(table).whole_text for table in tables], self.context, MAX_TOKENS
        )
