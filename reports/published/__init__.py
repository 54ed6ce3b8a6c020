"""The result records that ship with twinbench."""

from pathlib import Path

from twinbench.results.store import StoredRun, read_result

PUBLISHED = Path(__file__).with_name("records")


def published_runs(folder: Path = PUBLISHED) -> list[StoredRun]:
    """Records alone: they have neither predictions nor examples."""
    return [StoredRun(file, read_result(file), published=True) for file in sorted(folder.glob("*/*.json"))]
