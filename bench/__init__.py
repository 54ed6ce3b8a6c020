"""twinbench: a benchmark suite and leaderboard for learned similarity.

The names below load on first use, so that `twinbench --help` needn't wait for them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twinbench.api import RunsFailed, load_boards, run, sync
    from twinbench.core.contracts import Config, Dataset, DatasetCard
    from twinbench.core.errors import UserError
    from twinbench.core.table import Table
    from twinbench.datasets.readers.files import read_tables
    from twinbench.results.store import stored_runs
    from twinbench.running.corpora import load_dataset
    from twinbench.running.settings import Settings
    from twinbench.serving.index.index import TableIndex
    from twinbench.serving.index.update import update_index
    from twinbench.serving.models import load_model, untrained_model
    from twinbench.serving.training import train
    from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod, Pool
    from twinbench.tasks.patterns.types import PatternCorpus, Question
    from twinbench.tasks.tables.contract import LabelledPairs, TableEmbedder, TableMethod
    from twinbench.tasks.tables.types import Pair, TableCorpus

_HOMES = {
    "api": ("RunsFailed", "run", "sync", "load_boards"),
    "core.contracts": ("Config", "Dataset", "DatasetCard"),
    "running.corpora": ("load_dataset",),
    "datasets.readers.files": ("read_tables",),
    "core.errors": ("UserError",),
    "serving.models": ("load_model", "untrained_model"),
    "tasks.patterns.contract": ("NO_MATCH", "Matches", "PatternMethod", "Pool"),
    "tasks.patterns.types": ("PatternCorpus", "Question"),
    "running.settings": ("Settings",),
    "serving.index.index": ("TableIndex",),
    "serving.index.update": ("update_index",),
    "results.store": ("stored_runs",),
    "serving.training": ("train",),
    "tasks.tables.contract": ("LabelledPairs", "TableEmbedder", "TableMethod"),
    "tasks.tables.types": ("Pair", "TableCorpus"),
    "core.table": ("Table",),
}
__all__ = [
    "NO_MATCH",
    "Config",
    "Dataset",
    "DatasetCard",
    "LabelledPairs",
    "Matches",
    "Pair",
    "PatternCorpus",
    "PatternMethod",
    "Pool",
    "Question",
    "RunsFailed",
    "Settings",
    "Table",
    "TableCorpus",
    "TableEmbedder",
    "TableIndex",
    "TableMethod",
    "UserError",
    "load_boards",
    "load_dataset",
    "load_model",
    "read_tables",
    "run",
    "stored_runs",
    "sync",
    "train",
    "untrained_model",
    "update_index",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"twinbench.{home}"), name)
    raise AttributeError(f"module 'twinbench' has no attribute '{name}'")
