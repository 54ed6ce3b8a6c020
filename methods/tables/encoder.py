"""Tables embedded by a pretrained sentence encoder."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import CHECKED_TEXTS, EncoderConfig
from twinbench.methods.encoders.layout import Similarity
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder
from twinbench.methods.tables.outline import table_text
from twinbench.tasks.tables.contract import TableEmbedder


class EncoderTablesConfig(EncoderConfig):
    """The options of `encoder`."""

    max_tokens: int | None = Field(
        None, ge=8, description="Where to cut a text; by default, the model's limit"
    )
    prompt: str | None = Field(None, description="One of the model's prompts by name, or a text to put first")
    query_prompt: str | None = Field(
        None, description="The same for keywords and questions; by default, the model's query prompt"
    )


class SentenceTables(TableEmbedder):
    """What `minilm` and `encoder` share: a table is one text, and an unreadable input is refused."""

    learns_from_labels = False
    expand_by_default = True
    search_revision = 1
    _similarity: Similarity = "cosine"

    @property
    @abstractmethod
    def options(self) -> EncoderTablesConfig:
        """Which encoder reads the text, and how."""

    def prepare(self) -> None:
        """Load the encoder."""
        self.encoder = load_encoder(self.options.encoder)
        self._compare_by(self.encoder.layout.similarity)

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Raise UserError if at least half of the tables are mostly in a script that the encoder lacks."""
        rows = range(0, len(tables), len(tables) // CHECKED_TEXTS + 1)
        self.encoder.require_readable([table_text(tables[row]) for row in rows])

    def embed(self, tables: Sequence[Table]) -> Floats:
        """(tables, the encoder's dimensions)."""
        texts = [table_text(table) for table in tables]
        return self._vectors(texts, self.options.prompt)

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        """The vectors of keywords or questions, after the query prompt."""
        choices = self.options.query_prompt, self.encoder.prompt_for("query"), self.options.prompt
        prompt = next((each for each in choices if each is not None), None)
        return self._vectors(texts, prompt)

    @property
    def has_passage_vectors(self) -> bool:
        """Whether texts are matched with other vectors than `embed` gives: those of `embed_passages`."""
        declared = self.encoder.prompt_for("passage")
        return self.options.prompt is None and declared not in (None, self.encoder.default_prompt)

    def embed_passages(self, tables: Sequence[Table]) -> Floats:
        """The tables' vectors, made with the model's passage prompt."""
        texts = [table_text(table) for table in tables]
        prompt = self.encoder.prompt_for("passage")
        return self._vectors(texts, prompt)

    def _compare_by(self, similarity: Similarity) -> None:
        if similarity == "manhattan":
            raise UserError(
                f"The encoder {self.options.encoder} is compared by Manhattan distance, which no index "
                "can search by. Save it with another similarity_fn_name."
            )
        self._similarity = similarity
        self.metric = "euclidean" if similarity == "euclidean" else "dot"

    def _vectors(self, texts: Sequence[str], prompt: str | None) -> Floats:
        """The texts' vectors: at unit length for the cosine, and else as long as the model makes them."""
        encode = self.encoder.encode if self._similarity == "cosine" else self.encoder.encode_with_lengths
        return encode(texts, self.context, self.options.max_tokens, prompt)


class EncoderTables(SentenceTables):
    """Cosine of any sentence encoder's embeddings.

    A sentence-transformers model, from the hub or a folder, reads a table as one text: the caption if there
    is one, the header, and the commonest cells. The order of columns and of data rows makes no difference.
    It learns nothing. A model that names another similarity than the cosine is compared by that.
    """

    rival_options = ("encoder",)
    config: EncoderTablesConfig

    @property
    def options(self) -> EncoderTablesConfig:
        """The config."""
        return self.config

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The encoder's revision, or the digest of its folder."""
        return encoder_inputs(config.encoder)

    def state(self) -> State:
        """The encoder's digest. Its weights stay where they are."""
        return {"encoder": self.encoder.identity.digest, "similarity": self._similarity}

    def restore(self, state: State) -> None:
        """Load the encoder, unless it has changed."""
        self.encoder = load_encoder(self.config.encoder, state["encoder"])
        self._compare_by(state.get("similarity", "cosine"))  # the only one before format 3
