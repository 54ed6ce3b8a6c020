"""Encoders by name or folder. Importing this imports no torch."""

import copyreg
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenizers import BertWordPieceTokenizer, Tokenizer

from twinbench.core.errors import UserError
from twinbench.core.files import cache_dir
from twinbench.core.progress import notice
from twinbench.methods.encoders import minilm
from twinbench.methods.encoders.contract import MINILM, WEIGHTS_TRAVEL, Identity
from twinbench.methods.encoders.identity import identify, identify_again
from twinbench.methods.encoders.layout import (
    SETTINGS,
    TOKENIZERS,
    WEIGHTS,
    ModelLayout,
    first_present,
    read_layout,
)
from twinbench.methods.encoders.sentence_encoder import SentenceEncoder
from twinbench.methods.encoders.subwords import Subwords


def encoder_inputs(name: str) -> dict[str, str]:
    """For `Method.inputs`: the encoder's revision, or the digest of its folder."""
    return {"encoder": str(identify(name))}


def load_encoder(name: str = MINILM, digest: str | None = None) -> SentenceEncoder:
    """Load a sentence-transformers model. A process keeps the last few.

    Args:
        name: A folder, or `[OWNER/]NAME[@REVISION]` on the Hugging Face hub.
        digest: The `identity.digest` that a saved model or index was made with. Any other is refused.

    Returns:
        A `TextEncoder`.

    Raises:
        UserError: The model can't be had, is damaged, or has an architecture that twinbench lacks.
    """
    identity = identify(name) if digest is None else identify_again(name, digest)
    if identity is None:
        raise UserError(
            f"The encoder {name} has changed since this model or index was made. Put the old one back, or "
            "train or index again."
        )
    return _encoder(identity)


@lru_cache(maxsize=2)
def load_tokenizer(identity: Identity) -> Subwords:
    """The model's tokenizer alone, which needs no torch."""
    if identity == minilm.IDENTITY:
        return minilm.minilm_tokenizer()
    layout = _layout(identity)
    path = first_present(layout.folder, TOKENIZERS)
    try:
        if path and path.suffix == ".txt":
            plain = BertWordPieceTokenizer(str(path), lowercase=layout.uncased_vocabulary)
            return Subwords(Tokenizer.from_str(plain.to_str()))
        return Subwords(Tokenizer.from_file(str(path)))
    except Exception as error:  # the library raises nothing narrower
        raise UserError(f"{path} is damaged ({error}). Save or download it again.") from error


@lru_cache(maxsize=2)
def _encoder(identity: Identity) -> SentenceEncoder:
    layout = minilm.minilm_layout() if identity == minilm.IDENTITY else _layout(identity)
    tokenizer = load_tokenizer(identity)
    from twinbench.methods.encoders.network import SentenceNetwork

    return SentenceEncoder(identity, layout, tokenizer, SentenceNetwork.load(layout))


def _layout(identity: Identity) -> ModelLayout:
    """The model's settings, once all of its files are on disk."""
    root = Path(identity.name) if identity.revision is None else _snapshot(identity, identity.revision)
    layout = read_layout(root, identity.name)
    tokenizer, *weights = layout.large_files()
    if not (tokenizer and all(weights)):
        raise UserError(
            f"The encoder {identity.name} lacks {' or '.join(WEIGHTS if tokenizer else TOKENIZERS)}. Save it "
            "with a recent sentence-transformers, and give that folder."
        )
    return layout


def _snapshot(identity: Identity, commit: str) -> Path:
    """The model's folder in the hub's cache. Weights come last, and only once the settings are accepted."""
    from twinbench.methods.encoders import hub

    repository, root = identity.name, hub.snapshot_folder(identity.name, commit)
    # Without modules.json, only this mark tells a plain transformer from half of a sentence model.
    mark = cache_dir() / "encoders" / f"{identity.digest[:24]}.downloaded"
    known = mark.exists() or (root / "modules.json").exists()
    if known and _is_whole(root):
        return root

    hub.model_file(repository, commit, "config.json")
    names = hub.file_names(repository, commit)
    for name in names:
        if Path(name).name in SETTINGS:
            hub.model_file(repository, commit, name)
    layout = read_layout(root, repository)
    notice(f"Downloading {repository}. This happens once.")
    for folder, choices in [
        (layout.folder, TOKENIZERS),
        *((each, WEIGHTS) for each in layout.weight_folders),
    ]:
        paths = ((folder / choice).relative_to(root).as_posix() for choice in choices)
        if path := next((path for path in paths if path in names), None):
            hub.model_file(repository, commit, path)
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()
    return root


def _is_whole(root: Path) -> bool:
    try:
        return all(read_layout(root, root.name).large_files())
    except UserError:
        return False


def _pickled(encoder: SentenceEncoder) -> tuple[Callable[..., SentenceEncoder], tuple[Any, ...]]:
    """A process that shares our disk loads the encoder itself, once, rather than get it with every job."""
    if WEIGHTS_TRAVEL.get():
        return SentenceEncoder, (encoder.identity, encoder.layout, encoder.tokenizer, encoder.network)
    return _unpickled, (encoder.identity,)


def _unpickled(identity: Identity) -> SentenceEncoder:
    return load_encoder(str(identity) if identity.revision else identity.name, identity.digest)


copyreg.pickle(SentenceEncoder, _pickled)
