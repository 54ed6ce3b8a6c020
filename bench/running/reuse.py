"""The keys under which work is reused, and finished folds, kept so that a killed run resumes."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from twinbench.core.files import atomic_file, atomic_folder, cache_dir
from twinbench.core.hashing import digest
from twinbench.core.task import Fold
from twinbench.running.job import TIMED_FOLD, FoldFacts, FoldOutput
from twinbench.running.machine import library_versions
from twinbench.running.plan import Plan

_DAYS_A_FIT_IS_KEPT = 14


def fit_key(plan: Plan) -> str:
    """A digest of all that decides a plan's fits. Runs that have the same one share their fits."""
    fitted = plan.fitted_class
    return digest(
        (fitted.__qualname__, plan.code_of(fitted).key, plan.sources, plan.inputs, _full_path(plan)),
        plan.config.model_dump(mode="json") | plan.options.model_dump(include=set(plan.task.step_options)),
        plan.dataset.corpus.fingerprint,
        [_items(fold) for fold in plan.folds],
        (plan.seed, plan.device, plan.threads, library_versions()),
    )


def origin(plan: Plan, out: Path) -> str | None:
    """The path of a plan's plug-in or model. It is relative to `out`, so a project can move with that."""
    file = _full_path(plan)
    with suppress(ValueError):  # on another drive
        return file and Path(os.path.relpath(file, out.resolve())).as_posix()
    return file


def folder_name(plan: Plan, key: str) -> str:
    """The stored run's name: equal where the same result would be written. `key` is its fit_key()."""
    names = (plan.dataset.name, plan.split, plan.method.name)
    readable = "-".join(re.sub(r"[^A-Za-z0-9-]+", "_", name)[:40] for name in names)
    groups = plan.task.groups(plan.dataset.corpus)
    return f"{readable}-seed{plan.seed}-{digest(key, groups, plan.record.model_dump(), names)[:10]}"


def _full_path(plan: Plan) -> str | None:
    return str(plan.origin.resolve()) if plan.origin else None


def _items(fold: Fold) -> list[object]:
    return [fold.train.tolist(), fold.validation.tolist(), fold.test.tolist(), *map(_items, fold.inner)]


class FinishedFolds:
    """The folds of one fit_key() that are done. Hold `lock` to use them."""

    def __init__(self, out: Path, key: str) -> None:
        self.folder = out / ".folds" / key[:24]
        self.lock = FileLock(self.folder.with_suffix(".lock"))
        # A pickle runs code, so it lies in the user's own cache, never in a folder that may be passed around.
        self._fitted = cache_dir() / "fitted" / f"{digest(str(self.folder.resolve()))[:24]}.pickle"

    def checkpoint_dir(self, fold: int) -> Path:
        """The folder for the checkpoints of a fit that is under way."""
        return (self.folder / f"checkpoint-{fold}").absolute()

    @property
    def shared_dir(self) -> Path:
        """The folder for the checkpoints of the work that is done once for all folds."""
        return (self.folder / "shared").absolute()

    def get(self, fold: int) -> FoldOutput | None:
        """A finished fold's output. It is None if it is absent or damaged, and must then be computed."""
        import pandas as pd

        folder = self.folder / str(fold)
        try:
            facts = FoldFacts.model_validate_json((folder / "facts.json").read_bytes())
            return FoldOutput(pd.read_parquet(folder / "raw.parquet"), facts)
        except (OSError, ValueError):
            return None

    def fitted(self) -> bytes | None:
        """The timed fold's method, if it was kept."""
        return self._fitted.read_bytes() if self._fitted.exists() else None

    def put(self, fold: int, output: FoldOutput) -> None:
        """Store a finished fold's output, and delete its checkpoints."""
        if output.fitted:
            _drop_abandoned(self._fitted.parent)
            with atomic_file(self._fitted) as draft:
                draft.write_bytes(output.fitted)
        elif fold == TIMED_FOLD:
            self._fitted.unlink(missing_ok=True)
        with atomic_folder(self.folder / str(fold)) as draft:
            output.raw.to_parquet(draft / "raw.parquet", index=False)
            (draft / "facts.json").write_text(output.facts.model_dump_json(), encoding="utf-8")
        shutil.rmtree(self.checkpoint_dir(fold), ignore_errors=True)

    def forget(self) -> None:
        """Delete every finished fold and the kept fit."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self._fitted.unlink(missing_ok=True)


def _drop_abandoned(folder: Path) -> None:
    """Delete old fits that were never timed. One that is needed after all is made again."""
    for file in folder.glob("*.pickle"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _DAYS_A_FIT_IS_KEPT * 86400:
                file.unlink()
