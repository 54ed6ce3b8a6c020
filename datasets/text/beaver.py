"""Which tables of a warehouse does a question need? A table is its name and its columns, with no rows."""

import json
from pathlib import Path

from twinbench.core.contracts import Corpus, Dataset, DatasetCard
from twinbench.core.table import Table, clean
from twinbench.datasets.download import RemoteFile, fetch, github_url
from twinbench.datasets.patterns import spider
from twinbench.datasets.search.cache import cached_lake
from twinbench.tasks.text.types import TextCorpus, TextQuery

_ORIGIN = ("peterbaile/beaver", "3cd10d436f20d947eb3284a4ec96aeca9becde75")
SOURCES = tuple(
    RemoteFile("beaver", name, github_url(*_ORIGIN, name), checksum)
    for name, checksum in (
        ("dev_tables.json", "73df37d108be56e33713a763f9152d56d619ac462c7ffaf24586f0ad53010b50"),
        ("dev_dw.json", "eeb06a60587782f038afe9dc9c28529d92393718cb86afafceb941470c037974"),
        ("dev_nw.json", "304d7dda1989b8239177168952bbfc5c7258bd380aed3cf3be8d0c41048abd98"),
    )
)
_SCHEMAS_ONLY = "A table has no rows, and its name is its caption. All databases are in one lake."


class Beaver(Dataset):
    """The questions of both warehouses, against all their tables."""

    card = DatasetCard(
        description="Questions about an organisation's databases. The tables of the true SQL are relevant.",
        source="BEAVER (Chen et al.), https://github.com/peterbaile/beaver",
        licence="MIT",
        labelled_by="Its authors listed the tables that each question needs",
        caveats=(_SCHEMAS_ONLY, "A table that only joins two others is relevant, though no word names it."),
    )

    def load(self) -> Corpus:
        """The group is the query."""
        return cached_lake("beaver", _board, kind=TextCorpus)


class BeaverDev(Dataset):
    """Spider's training questions, against the tables of all their databases."""

    card = spider.Spider.card.model_copy(
        update={
            "description": "For designing methods: Spider's training questions and schemas, as in beaver.",
            "labelled_by": "Students wrote the questions and the SQL; relevant tables are derived from it",
            "development": True,
            "caveats": (_SCHEMAS_ONLY, "Its names are plainer, and its tables narrower, than beaver's."),
        }
    )

    def load(self) -> Corpus:
        """The group is the database."""
        return cached_lake("beaver-dev", _development, kind=TextCorpus)


def _board(folder: Path) -> TextCorpus:
    schemas, *warehouses = (json.loads(path.read_bytes()) for path in fetch(*SOURCES))
    tables = {
        _table_id(name): Table.of([schema["column_names_original"]], schema["table_name_original"])
        for name, schema in schemas.items()
    }
    queries = [
        TextQuery(
            f"{part}-{number}", clean(each["question"]), dict.fromkeys(map(_table_id, each["gold_tables"]), 1)
        )
        for part, questions in zip(("dw", "nw"), warehouses, strict=True)
        for number, each in enumerate(questions, 1)
    ]
    return TextCorpus.of_texts(tables, queries, folder=folder)


def _table_id(name: str) -> str:
    """The labels spell a table's name in another case than the schemas do."""
    return name.replace("#sep#", ".").lower()


def _development(folder: Path) -> TextCorpus:
    import sqlglot

    train, _, schemas = (json.loads(path.read_bytes()) for path in fetch(*spider.SOURCES))
    databases = {each["db_id"] for each in train}
    tables = {}
    for schema in (each for each in schemas if each["db_id"] in databases):
        for position, name in enumerate(schema["table_names_original"]):
            columns = [column for owner, column in schema["column_names_original"] if owner == position]
            tables[_table_id(f"{schema['db_id']}.{name}")] = Table.of([columns], name)
    queries = []
    for number, each in enumerate(train, 1):
        used = sqlglot.parse_one(each["query"], dialect="sqlite").find_all(sqlglot.exp.Table)
        needed = {_table_id(f"{each['db_id']}.{table.name}") for table in used} & tables.keys()
        queries.append(
            TextQuery(str(number), clean(each["SpiderQuestion"]), dict.fromkeys(needed, 1), each["db_id"])
        )
    return TextCorpus.of_texts(tables, queries, folder=folder)
