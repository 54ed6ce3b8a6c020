"""From the name or folder that a user gives to the one model that it means."""

from functools import cache
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest, file_digest
from twinbench.methods.encoders.contract import MINILM, MULTILINGUAL, Identity, local_folder
from twinbench.methods.encoders.layout import FIRST_SETTINGS, SETTINGS, read_layout

# The models that are held to sentence-transformers, at the commits that were measured.
PINNED = {
    MINILM: ("sentence-transformers", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "all-MiniLM-L12-v2": ("sentence-transformers", "a50ef00143b4d5391434df20ae11632588ac25be"),
    "all-mpnet-base-v2": ("sentence-transformers", "e8c3b32edf5434bc2275fc9bab85f82640a19130"),
    "e5-small-v2": ("intfloat", "ffb93f3bd4047442299a41ebb6fa998a38507c52"),
    "granite-embedding-30m-english": ("ibm-granite", "9b5b096411652ec1189c68fcfb90d0a82c5b45af"),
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


def identify_again(name: str, wanted: str) -> Identity | None:
    """The identity that `name` had when its digest was `wanted`, if that model can still be had.

    A branch on the hub may have moved since. The commit that it pointed at is then looked for in the cache.
    """
    identity = identify(name)
    if identity.digest == wanted:
        return identity
    if identity.revision is None:
        return identity if _folder_digest(Path(identity.name), FIRST_SETTINGS) == wanted else None
    from twinbench.methods.encoders.hub import snapshot_folder

    commits = (each.name for each in snapshot_folder(identity.name, identity.revision).parent.glob("*"))
    commit = next((each for each in commits if digest(identity.name, each) == wanted), None)
    return Identity(identity.name, commit, wanted) if commit else None


def pinned_name(name: str) -> str:
    """A name that will always mean the model that `name` means now. A folder's stays as it is."""
    if name in PINNED or local_folder(name):
        return name
    return str(identify(name))


def _folder_digest(root: Path, settings: tuple[str, ...] = SETTINGS) -> str:
    """A digest of the files that the encoder reads. A README or a checkpoint beside them doesn't count."""
    layout = read_layout(root, str(root))
    content = []
    settings_files = [path for path in layout.settings_files if path.name in settings]
    for path in filter(None, [*settings_files, *layout.large_files()]):
        stat = path.stat()
        content.append([path.name, _content(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)])
    return digest(content)


@cache
def _content(path: Path, *stamp: int) -> str:
    return file_digest(path)
