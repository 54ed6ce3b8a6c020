"""Lakes with their tables changed. A lake that lies on disk is changed once, and kept in the cache."""

from pathlib import Path

from twinbench.core import perturbations
from twinbench.core.perturbations import Perturbation
from twinbench.datasets.cache import code_version
from twinbench.datasets.search.cache import cached_lake
from twinbench.tasks.search.lake import RecordFile
from twinbench.tasks.search.types import SearchCorpus


def perturbed(corpus: SearchCorpus, perturbation: Perturbation) -> SearchCorpus:
    """The changed lake. It replaces the cache's copy of any earlier version of this lake."""
    if not isinstance(corpus.packed, RecordFile):
        return corpus.with_tables(perturbation)

    def prepare(folder: Path) -> SearchCorpus:
        return corpus.with_tables(perturbation, folder)

    lake_name = corpus.packed.folder.name.rsplit("-", 1)[0]
    return cached_lake(
        f"{perturbation.name}+{lake_name}+",  # the last sign keeps `fetaqa` apart from `fetaqa-dev`
        prepare,
        repr(corpus.contents),
        code_version(perturbations.__name__),
        keep_older=False,
        kind=type(corpus),
    )
