"""FeTaQA: free-form questions about Wikipedia tables."""

import json
from pathlib import Path

from twinbench.core.contracts import Corpus, Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.download import RemoteFile, fetch, github_url
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.text.questions import ONE_TABLE, VERSION, TableQuestion, corpus_of, titled_table
from twinbench.tasks.text.types import TextCorpus

_ORIGIN = ("Yale-LILY/FeTaQA", "bbc441be807212d736c8c35a18146b530dde11d0")
TEST, DEV = (
    RemoteFile("fetaqa", name, github_url(*_ORIGIN, f"data/{name}"), checksum)
    for name, checksum in (
        ("fetaQA-v1_test.jsonl", "3d4b9b1fd91bd5aef656b7bb8aa2a27ddb3a87c0c05afcc13018ae375ee0a6e4"),
        ("fetaQA-v1_dev.jsonl", "94ec2dcc2eaec580f4127958cb8847022c6db68ed58cf2c7c16222416d2f117e"),
    )
)
_CARD = DatasetCard(
    description="Free-form questions, each about one Wikipedia table. Captions are page and section titles.",
    source="FeTaQA (Nan et al. 2022), https://github.com/Yale-LILY/FeTaQA",
    licence="CC BY-SA 4.0",
    labelled_by="People wrote each question about its table",
    caveats=(ONE_TABLE, "Most questions name their page's subject, so captions give much away."),
)


class FetaQa(Dataset):
    """The test part's questions, against its tables."""

    card = _CARD

    def load(self) -> Corpus:
        """The group is the relevant table."""
        return cached_lake("fetaqa", _board, VERSION, kind=TextCorpus)


class FetaQaDev(Dataset):
    """The dev part, less the tables that are on the board."""

    card = _CARD.model_copy(
        update={"description": "For designing methods: FeTaQA's dev part.", "development": True}
    )

    def load(self) -> Corpus:
        """The group is the relevant table."""
        return cached_lake("fetaqa-dev", _development, VERSION, kind=TextCorpus)


def _board(folder: Path) -> TextCorpus:
    return corpus_of(*_read(*fetch(TEST)), folder)


def _development(folder: Path) -> TextCorpus:
    dev, test = fetch(DEV, TEST)
    board_tables, _ = _read(test)
    return corpus_of(*_read(dev), folder, on_board=board_tables.values())


def _read(path: Path) -> tuple[dict[str, Table], list[TableQuestion]]:
    tables, asked = {}, []
    for record in map(json.loads, path.read_bytes().splitlines()):
        name = f"table-{record['feta_id']}"
        titles = record["table_page_title"], record["table_section_title"]
        tables[name] = titled_table(record["table_array"], *titles)
        asked.append(TableQuestion(str(record["feta_id"]), record["question"], name))
    return tables, asked
