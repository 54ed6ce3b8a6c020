"""The contract of a text encoder, and the option that chooses one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError

MINILM = "all-MiniLM-L6-v2"
MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"
CHECKED_TEXTS = 200  # of a large input, enough for `require_readable`
WEIGHTS_TRAVEL = ContextVar("weights_travel", default=False)


class EncoderConfig(Config):
    """The `encoder` option. A method's config inherits it, beside any other."""

    encoder: str = Field(
        MINILM, min_length=1, description="A sentence-transformers model: NAME, NAME@REVISION or a folder"
    )

    @field_validator("encoder", mode="before")
    @classmethod
    def _absolute(cls, name: object) -> object:
        """A saved model or index must find its folder from any working directory."""
        if isinstance(name, str | Path) and (folder := local_folder(str(name))):
            return str(folder)
        return str(name) if isinstance(name, Path) else name


def local_folder(name: str) -> Path | None:
    """The absolute path of the folder that `name` stands for. None if it must be a name on the hub."""
    folder = Path(name).expanduser()
    return folder.absolute() if name not in ("", MINILM) and folder.is_dir() else None


@dataclass(frozen=True)
class Identity:
    """Which model an encoder is. Equal digests mean equal vectors, so the digest keys every cache."""

    name: str  # the repository on the hub, or the folder's absolute path
    revision: str | None  # the repository's commit; None for a folder
    digest: str  # of the repository and commit, or of the folder's files

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else f"sha256:{self.digest}"


class TextEncoder(ABC):
    """Turns texts into vectors. Immutable, so copies of a method share one."""

    identity: Identity
    dimensions: int
    default_prompt: str = ""

    @abstractmethod
    def encode(
        self, texts: Sequence[str], context: Context, max_tokens: int | None = None, prompt: str | None = None
    ) -> Floats:
        """Embed each text, whatever else is in the batch.

        Two texts are never alike because the model can't read them: words in a script that it lacks are
        compared by their characters.

        Args:
            texts: Any texts, empty ones included.
            context: The method's `self.context`: it gives the device, and says whether the cache may be used.
            max_tokens: Where to cut a text. By default, where the model's own settings do.
            prompt: The name of one of the model's prompts, or a text to put before each text. By default,
                the model's default prompt, if it has one.

        Returns:
            A float32 array, (texts, dimensions), whose rows have unit length.
        """

    def prompt_for(self, role: Literal["query", "passage"]) -> str | None:
        """The prompt that the model declares for one side of a search, if it declares one."""
        return None

    @abstractmethod
    def unreadable_share(self, text: str) -> float:
        """The share of the text's letters that are in words which the model can't represent, from 0 to 1."""

    def require_readable(self, texts: Sequence[str]) -> None:
        """Raise UserError if at least half of the texts are mostly unreadable.

        Give it a whole input, such as a lake or a pair to compare. A batch might hold just a stray text.
        """
        unreadable = [text for text in texts if self.unreadable_share(text) > 0.5]
        if not unreadable or 2 * len(unreadable) < len(texts):
            return
        example = max(unreadable[0].split(), key=self.unreadable_share).strip(".,:")[:20]
        cure = f"Use `encoder`, `columns` or `encoder-nn` with --set encoder={MULTILINGUAL}"
        if self.identity.name.endswith(MULTILINGUAL):
            cure = "Use a model that was trained on this script"
        raise UserError(
            f"{Path(self.identity.name).name} can't read this input: most of it is in a script that it "
            f"wasn't trained on, such as {example!r}. {cure}, or a method that reads any script, such as "
            "`sketch` or `tfidf-nn`."
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self


@contextmanager
def weights_included() -> Iterator[None]:
    """In the block, a pickled encoder holds its weights and not just its name, for another machine."""
    token = WEIGHTS_TRAVEL.set(True)
    try:
        yield
    finally:
        WEIGHTS_TRAVEL.reset(token)
