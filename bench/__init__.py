"""twinbench: a benchmark suite and leaderboard for learned similarity.

The names below load on first use, so that `twinbench --help` needn't wait for them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twinbench.api import RunsFailed, run, sync
    from twinbench.contracts import Config, Dataset, DatasetCard
    from twinbench.corpora import load_dataset
    from twinbench.datasets.readers.files import read_tables
    from twinbench.errors import UserError
    from twinbench.models import load_model, untrained_model
    from twinbench.patterns.contracts import NO_MATCH, Matches, PatternMethod, Pool
    from twinbench.patterns.types import PatternCorpus, Question
    from twinbench.running.runner import Settings
    from twinbench.search.index import TableIndex
    from twinbench.search.update import update_index
    from twinbench.stored import load_boards, stored_runs
    from twinbench.tables.contracts import LabelledPairs, TableEmbedder, TableMethod
    from twinbench.tables.types import Pair, Table, TableCorpus
    from twinbench.training import train

_HOMES = {
    "api": ("RunsFailed", "run", "sync"),
    "contracts": ("Config", "Dataset", "DatasetCard"),
    "corpora": ("load_dataset",),
    "datasets.readers.files": ("read_tables",),
    "errors": ("UserError",),
    "models": ("load_model", "untrained_model"),
    "patterns.contracts": ("NO_MATCH", "Matches", "PatternMethod", "Pool"),
    "patterns.types": ("PatternCorpus", "Question"),
    "running.runner": ("Settings",),
    "search.index": ("TableIndex",),
    "search.update": ("update_index",),
    "stored": ("load_boards", "stored_runs"),
    "training": ("train",),
    "tables.contracts": ("LabelledPairs", "TableEmbedder", "TableMethod"),
    "tables.types": ("Pair", "Table", "TableCorpus"),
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
