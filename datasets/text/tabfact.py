"""TabFact: statements about Wikipedia tables, true or false."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from twinbench.core.contracts import Corpus, Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.download import fetch, github_archive, repository_files
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.text.questions import ONE_TABLE, VERSION, TableQuestion, corpus_of, titled_table
from twinbench.tasks.text.types import TextCorpus


def _is_read(path: str) -> bool:
    return bool(re.fullmatch(r"tokenized_data/(test|val)_examples\.json|data/all_csv/[^/]+\.csv", path))


SOURCE = github_archive(
    "tabfact",
    "wenhuchen/Table-Fact-Checking",
    "2ab782ba42b5808076ac91fec846473aa5315a79",
    _is_read,
    "e01eeb040ec05c60a078ddbe16533f481aab8391fa53d6b7006038beb21a22d4",
)
_CARD = DatasetCard(
    description="Statements, each about one Wikipedia table. The false ones are queries too.",
    source="TabFact (Chen et al. 2020), https://github.com/wenhuchen/Table-Fact-Checking",
    licence="MIT",
    labelled_by="Crowd workers wrote each statement about its table",
    caveats=(
        ONE_TABLE,
        "All text is in lower case, and the statements' words are lemmatised.",
        "Its tables are WikiSQL's, so whatever was trained on those has seen them.",
    ),
)


class TabFact(Dataset):
    """The test part's statements, against its tables."""

    card = _CARD

    def load(self) -> Corpus:
        """The group is the relevant table."""
        return cached_lake("tabfact", _board, VERSION, kind=TextCorpus)


class TabFactDev(Dataset):
    """The validation part, less any table that is on the board."""

    card = _CARD.model_copy(
        update={"description": "For designing methods: TabFact's validation part.", "development": True}
    )

    def load(self) -> Corpus:
        """The group is the relevant table."""
        return cached_lake("tabfact-dev", _development, VERSION, kind=TextCorpus)


def _board(folder: Path) -> TextCorpus:
    files = dict(repository_files(fetch(SOURCE)[0], _is_read))
    return corpus_of(*_read(files, "test"), folder)


def _development(folder: Path) -> TextCorpus:
    files = dict(repository_files(fetch(SOURCE)[0], _is_read))
    board_tables, _ = _read(files, "test")
    return corpus_of(*_read(files, "val"), folder, on_board=board_tables.values())


def _read(files: Mapping[str, bytes], part: str) -> tuple[dict[str, Table], list[TableQuestion]]:
    tables, asked = {}, []
    for name, (statements, _, caption) in json.loads(files[f"tokenized_data/{part}_examples.json"]).items():
        lines = files[f"data/all_csv/{name}"].splitlines()
        tables[name] = titled_table((line.decode().split("#") for line in lines if line), caption)
        asked += [TableQuestion(f"{name}/{number}", text, name) for number, text in enumerate(statements, 1)]
    return tables, asked
