"""The base of matchers that call the valentine package (Koutras et al., ICDE 2021)."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.errors import UserError, install_advice
from twinbench.methods.columns.base import Column, SimilarityMatcher

if TYPE_CHECKING:
    import pandas as pd

# Valentine tells columns apart by name, so an empty or repeated name gets a character of its own. These are
# the starts of Unicode's two private planes: no real name holds one, and the two sides share none.
_LEFT_MARKS, _RIGHT_MARKS = 0xF0000, 0x100000


class ValentineMatcher(SimilarityMatcher):
    """Define `algorithm`. A pair of columns that it doesn't return scores 0."""

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The version of valentine."""
        return {"valentine": _installed_version()}

    def prepare(self) -> None:
        """Refuse at once if valentine is missing."""
        _installed_version()

    @abstractmethod
    def algorithm(self) -> Any:
        """A new matcher of valentine's."""

    def similarities(self, left: Sequence[Column], right: Sequence[Column]) -> Floats:
        """What `valentine_match` gives for the two tables as data frames."""
        from valentine import valentine_match

        frames = _frame(left, _LEFT_MARKS), _frame(right, _RIGHT_MARKS)
        rows, columns = ({name: position for position, name in enumerate(frame)} for frame in frames)
        scores = np.zeros((len(left), len(right)))
        for pair, score in valentine_match(frames, self.algorithm()).items():
            scores[rows[pair.source_column], columns[pair.target_column]] = score
        return scores


def _installed_version() -> str:
    try:
        return metadata.version("valentine")
    except metadata.PackageNotFoundError as error:
        raise UserError(f"This matcher calls the valentine package. {install_advice('valentine')}") from error


def _frame(columns: Sequence[Column], first_mark: int) -> pd.DataFrame:
    """A data frame with numbers as numbers and empty cells as missing, since valentine goes by types."""
    import pandas as pd

    named = {}
    for position, (name, *cells) in enumerate(columns):
        values = pd.Series([cell or None for cell in cells], dtype=object)
        if any(cells):
            with suppress(ValueError, TypeError, OverflowError):
                values = pd.to_numeric(values, dtype_backend="numpy_nullable")
        named[name if name and name not in named else name + chr(first_mark + position)] = values
    return pd.DataFrame(named)
