"""The default encoder, all-MiniLM-L6-v2 (Wang et al. 2020; Reimers and Gurevych 2019).

Its settings are written here, so that two verified files are all that a machine without a network needs.
"""

from functools import cache
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.hashing import file_digest
from twinbench.methods.encoders.contract import MINILM
from twinbench.methods.encoders.identity import PINNED, identify
from twinbench.methods.encoders.layout import Architecture, ModelLayout
from twinbench.methods.encoders.subwords import WordPiece

IDENTITY = identify(MINILM)
REVISION = PINNED[MINILM][1]
SHA256 = {
    "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}


@cache
def minilm_tokenizer() -> WordPiece:
    """BERT's uncased tokenizer, whose ids list whole words by falling frequency."""
    return WordPiece(minilm_file("vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n"))


def minilm_layout() -> ModelLayout:
    """The model's settings, with its weights on disk."""
    architecture = Architecture(model_type="bert", num_hidden_layers=6, num_attention_heads=12)
    return ModelLayout(
        minilm_file("model.safetensors").parent, architecture, max_tokens=256, head=("normalize",)
    )


def minilm_file(name: str) -> Path:
    """One of the two files, verified. A file that is already here costs no network call."""
    from twinbench.methods.encoders import hub

    by_hand = (
        f"Or get {' and '.join(SHA256)} from https://huggingface.co/{IDENTITY.name}/tree/{REVISION} and put "
        f"them in {hub.snapshot_folder(IDENTITY.name, REVISION)}."
    )
    path = hub.model_file(IDENTITY.name, REVISION, name, by_hand)
    if file_digest(path) != SHA256[name]:
        raise UserError(f"MiniLM's {name} is damaged or cut off. Delete {path.resolve()} and run again.")
    return path
