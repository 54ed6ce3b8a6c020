"""From the name or folder that a user gives to the one model that it means."""

from functools import cache
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest, file_digest
from twinbench.methods.encoders.contract import MINILM, MULTILINGUAL, Identity, local_folder
from twinbench.methods.encoders.layout import read_layout

# The models on the published boards, at the commits that were measured.
PINNED = {
    MINILM: ("sentence-transformers", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "all-MiniLM-L12-v2": ("sentence-transformers", "a50ef00143b4d5391434df20ae11632588ac25be"),
    "all-mpnet-base-v2": ("sentence-transformers", "e8c3b32edf5434bc2275fc9bab85f82640a19130"),
    "e5-small-v2": ("intfloat", "ffb93f3bd4047442299a41ebb6fa998a38507c52"),
    MULTILINGUAL: ("sentence-transformers", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"),
}


def identify(name: str) -> Identity:
    """The identity of a folder, or of `[OWNER/]NAME[@REVISION]` on the hub. It imports no torch.

    The owner defaults to sentence-transformers. The revision defaults to the pinned one, or else to the
    commit that was first downloaded. Only a model that is neither pinned nor cached costs a network call.
    """
    if folder := local_folder(name):
        return Identity(str(folder), None, _folder_digest(folder))
    if name.startswith((".", "~")) or Path(name).is_absolute() or Path(name).is_file():
        raise UserError(
            f"The encoder {name} isn't a folder. Give the folder that holds the model's config.json."
        )
    repository, _, revision = name.partition("@")
    owner, _, model = repository.rpartition("/")
    usual_owner, pinned = PINNED.get(model, ("sentence-transformers", None))
    repository = f"{owner or usual_owner}/{model}"
    if pinned and owner in ("", usual_owner) and revision in ("", pinned):
        commit = pinned
    else:
        from twinbench.methods.encoders.hub import model_file

        commit = model_file(repository, revision or "main", "config.json").parent.name
    return Identity(repository, commit, digest(repository, commit))


def _folder_digest(root: Path) -> str:
    """Of the files that the encoder reads, so that a README or a checkpoint beside them changes nothing."""
    layout = read_layout(root, str(root))
    content = []
    for path in filter(None, [*layout.settings_files, *layout.large_files()]):
        stat = path.stat()
        content.append([path.name, _content(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)])
    return digest(content)


@cache
def _content(path: Path, *stamp: int) -> str:
    return file_digest(path)
