"""What a task supplies so that other programs can take part."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from twinbench.core.contracts import Method
from twinbench.core.task import Fold


class Exchange(Protocol):
    @property
    def stand_in(self) -> type[Method]:
        """Says how the predictions are judged. It is never instantiated."""

    def export(self, corpus: Any, folds: Sequence[Fold], folder: Path) -> None: ...

    def read(self, corpus: Any, folds: Sequence[Fold], file: Path) -> list[pd.DataFrame]:
        """For each fold, what the task's predict() would have given."""


def write_json_lines(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
