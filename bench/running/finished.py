"""Finished folds, kept so that a killed run resumes and a fit that serves two runs is made once."""

import shutil
from pathlib import Path

import pandas as pd
from filelock import FileLock

from twinbench.core.files import atomic_folder
from twinbench.core.state import VALUES_FILE, read_state, write_state
from twinbench.running.job import FoldFacts, FoldOutput


class FinishedFolds:
    def __init__(self, out: Path, fit_key: str) -> None:
        self.folder = out / ".folds" / fit_key[:24]
        self.lock = FileLock(self.folder.with_suffix(".lock"))

    def checkpoint_dir(self, fold: int) -> Path:
        return (self.folder / f"checkpoint-{fold}").absolute()

    def get(self, fold: int, with_state: bool = False) -> FoldOutput | None:
        folder = self.folder / str(fold)
        try:
            facts = FoldFacts.model_validate_json((folder / "facts.json").read_bytes())
            raw = pd.read_parquet(folder / "raw.parquet")
        except (OSError, ValueError):
            return None  # absent or damaged: either way it is computed
        return FoldOutput(
            raw, facts, read_state(folder) if with_state and (folder / VALUES_FILE).exists() else None
        )

    def put(self, fold: int, output: FoldOutput) -> None:
        with atomic_folder(self.folder / str(fold)) as draft:
            output.raw.to_parquet(draft / "raw.parquet", index=False)
            (draft / "facts.json").write_text(output.facts.model_dump_json(), encoding="utf-8")
            if output.state is not None:
                write_state(output.state, draft)
        shutil.rmtree(self.checkpoint_dir(fold), ignore_errors=True)

    def forget(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
