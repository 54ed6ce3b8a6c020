"""MiniLM's files at a pinned revision: from the Hugging Face cache, or downloaded into it."""

from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants

from twinbench.core.errors import UserError
from twinbench.core.hashing import file_digest

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
SHA256 = {
    "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}
_PROBE_SECONDS = 5


def minilm_file(name: str) -> Path:
    """Verified. A file that is already here costs no network call."""
    cached = hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    path = Path(cached) if isinstance(cached, str) else _download(name)
    if file_digest(path) != SHA256[name]:
        raise UserError(f"MiniLM's {name} is damaged or cut off. Delete {path.resolve()} and run again.")
    return path


def _download(name: str) -> Path:
    url = hub.hf_hub_url(REPOSITORY, name, revision=REVISION)
    try:
        # Without a network, the download itself would retry for minutes.
        hub.get_hf_file_metadata(url, timeout=_PROBE_SECONDS)
        return Path(hub.hf_hub_download(REPOSITORY, name, revision=REVISION))
    except (
        Exception
    ) as error:  # the hub lets its HTTP client's errors through, which share no base with its own
        folder = Path(
            constants.HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION
        )
        raise UserError(
            f"Could not download MiniLM ({type(error).__name__}). Get {' and '.join(SHA256)} from "
            f"{url.removesuffix(name)} and put them in {folder}."
        ) from error
