"""BIRD: questions with hints and SQL, over 80 large databases."""

from collections.abc import Mapping

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.datasets.cache import cached
from twinbench.datasets.download import RemoteFile, fetch, github_url
from twinbench.datasets.patterns import real_sql
from twinbench.datasets.patterns.real_sql import Example, read_json
from twinbench.tasks.patterns.types import Part, PatternCorpus

_TRAIN_FILE = "train-00000-of-00001-fe8894d41b7815be.parquet"
_TRAIN_COPY = ("Laqcce-cao/RSL-SQL", "fb1dcf02923e5fd89171cc6cfe1ae3e4e5bc3b94")
_DEV_COPY = ("db4nl2sql/db4nl2sql", "9e6d592d43dd9bb657b27f8eba4cbe0b3e98d664")
SOURCES = (
    RemoteFile(
        "bird",
        _TRAIN_FILE,
        github_url(*_TRAIN_COPY, f"few_shot/{_TRAIN_FILE}"),
        "c47ccebf3c9168d2a1957882489cfaedaea63a8a2ab7ddb1c57de26c11c0a762",
    ),
    RemoteFile(
        "bird",
        "dev.json",
        github_url(*_DEV_COPY, "data/dev.json"),
        "630272f2b1c44d8cef2c3b246f623355cf0bbc1e832c81061df895530dfc2f06",
    ),
    RemoteFile(
        "bird",
        "dev_tables.json",
        github_url(*_DEV_COPY, "data/dev_tables.json"),
        "1c96946b8d9d0edc313e61bd37f1fd111c790b95e2b298f5f28bf653fa5204a6",
    ),
)


class Bird(Dataset):
    """BIRD's training set as train and dev, and its dev part as test."""

    card = DatasetCard(
        description="BIRD's questions with evidence, SQL and schemas. Its own split tests unseen databases.",
        source="Li et al., NeurIPS 2023, https://bird-bench.github.io",
        licence="CC BY-SA 4.0",
        labelled_by="Crowd workers wrote the questions and the SQL; the patterns are derived from it",
        caveats=(
            real_sql.DEV_AS_TEST,
            "Both parts are third parties' copies. The test part is a later revision than that of May 2023.",
            "The evidence is part of the question, and often spells out a piece of the SQL.",
        ),
    )

    def load(self) -> PatternCorpus:
        """Download, verify and parse it, or take it from the cache."""
        return cached("bird", PatternCorpus, _read, [each.checksum for each in SOURCES], real_sql.VERSION)


def _read() -> PatternCorpus:
    from pyarrow import parquet

    from twinbench.tasks.patterns.sql.ddl import ddl_schema
    from twinbench.tasks.patterns.sql.schemas import listed_schemas

    train_file, dev_file, tables_file = fetch(*SOURCES)
    train = parquet.read_table(train_file).to_pylist()
    schemas = {
        name: ddl_schema(ddl) for name, ddl in {each["db_id"]: each["schema"] for each in train}.items()
    }
    examples = [_example("train", each) for each in train]
    examples += [_example("test", each) for each in read_json(dev_file)]
    return real_sql.with_own_dev(
        real_sql.corpus_of(examples, schemas | listed_schemas(read_json(tables_file)))
    )


def _example(part: Part, record: Mapping[str, str]) -> Example:
    text = f"{record['question']} {record['evidence'] or ''}".strip()
    return Example(part, record["db_id"], text, record["SQL"])
