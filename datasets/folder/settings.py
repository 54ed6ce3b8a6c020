"""dataset.toml: the card, and the few things that the data files can't say."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from twinbench.core.contracts import DatasetCard
from twinbench.core.errors import UserError, unknown
from twinbench.core.problems import in_file
from twinbench.datasets.folder.layout import find_one
from twinbench.datasets.readers.encodings import find_encoding
from twinbench.datasets.readers.input_file import InputFile

_MAX_BYTES = 2**16
S = TypeVar("S", bound="FolderSettings")


class FolderSettings(BaseModel, frozen=True):
    """The keys of every layout. A layout adds its own in a subclass."""

    description: str = ""
    source: str = "A local folder"
    licence: str = "Not stated"
    labelled_by: str = "Not stated"
    synthetic: bool = False
    caveats: tuple[str, ...] = ()
    encoding: str | None = None  # of the folder's text files; otherwise it is guessed for each

    def card(self, folder_name: str) -> DatasetCard:
        """What reports say about the folder."""
        fields = self.model_dump(include=set(DatasetCard.model_fields))
        fields["description"] = self.description or f"The data in '{folder_name}'."
        return DatasetCard(**fields)


def read_settings(folder: Path, kind: type[S]) -> S:
    """The folder's dataset.toml, or the defaults if it has none."""
    path = find_one(folder, ["dataset.toml"])
    if path is None:
        return kind()
    with in_file(path):
        try:
            typed = tomllib.loads(InputFile(path).text(_MAX_BYTES))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UserError(f'Not valid TOML: {error}. Write lines such as licence = "CC0".') from error
        values = {key.lower().replace("license", "licence"): value for key, value in typed.items()}
        for key in values:
            if key not in kind.model_fields:
                raise unknown("setting", key, kind.model_fields)
        try:
            settings = kind.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            raise UserError(f"Wrong value for {first['loc'][0]}. {first['msg']}.") from error
        if settings.encoding:
            find_encoding(settings.encoding)
    return settings
