"""OTT-QA: questions about a Wikipedia table and the pages that it links to."""

import json
import re
from pathlib import Path

from twinbench.core.contracts import Corpus, Dataset, DatasetCard
from twinbench.datasets.download import fetch, github_archive, repository_files
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.text.questions import ONE_TABLE, VERSION, TableQuestion, corpus_of, titled_table
from twinbench.tasks.text.types import TextCorpus


def _is_read(path: str) -> bool:
    return bool(re.fullmatch(r"released_data/dev\.json|data/traindev_tables_tok/[^/]+\.json", path))


SOURCE = github_archive(
    "ottqa",
    "wenhuchen/OTT-QA",
    "b289bcca691db21a5259c3420e6b9819a9be9ba3",
    _is_read,
    "ddfea9ab647c02ef08ff52ead597ea441f63861ad8757c2d5944a5c6e2bcde60",
)


class OttQa(Dataset):
    """The dev part's questions, against the tables that they name."""

    card = DatasetCard(
        description="Questions that each need one Wikipedia table. Captions are page and section titles.",
        source="OTT-QA (Chen et al. 2021), https://github.com/wenhuchen/OTT-QA",
        licence="MIT",
        labelled_by="People wrote each question about its table",
        caveats=(
            ONE_TABLE,
            "The lake holds only the questions' own tables, so OTT-QA's own figures aren't comparable.",
            "The linked pages, which hold part of each answer, are left out.",
        ),
    )

    def load(self) -> Corpus:
        """The group is the relevant table."""
        return cached_lake("ottqa", _board, VERSION, kind=TextCorpus)


def _board(folder: Path) -> TextCorpus:
    files = dict(repository_files(fetch(SOURCE)[0], _is_read))
    questions = json.loads(files["released_data/dev.json"])
    asked = [TableQuestion(each["question_id"], each["question"], each["table_id"]) for each in questions]
    tables = {}
    for name in sorted({each.table for each in asked}):
        record = json.loads(files[f"data/traindev_tables_tok/{name}.json"])
        rows = ([text for text, _links in row] for row in (record["header"], *record["data"]))
        tables[name] = titled_table(rows, record["title"], record["section_title"])
    return corpus_of(tables, asked, folder)
