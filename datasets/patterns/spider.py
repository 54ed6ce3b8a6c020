"""Spider: questions with SQL over 160 databases."""

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.datasets.cache import cached
from twinbench.datasets.download import RemoteFile, fetch, github_url
from twinbench.datasets.patterns import real_sql
from twinbench.datasets.patterns.real_sql import Example, read_json
from twinbench.tasks.patterns.types import PatternCorpus

_OFFICIAL = ("taoyds/spider", "b7b5b8c890cd30e35427348bb9eb8c6d1350ca7c")
_COPY = ("ygan/Spider-Syn", "0b996a57b7e329c14c300a8fb13661da128a9ddc")
SOURCES = (
    RemoteFile(
        "spider",
        "train_spider.json",
        github_url(*_COPY, "Spider-Syn/train_spider.json"),
        "f045467b2ec33df51362dddfcb9a9424470e3c0c5bacc2e2469805627300964a",
    ),
    RemoteFile(
        "spider",
        "dev.json",
        github_url(*_OFFICIAL, "evaluation_examples/examples/dev.json"),
        "30d64a3fccde493226df79687aed9e4a1c0129525baf44f29c0573d914d758a4",
    ),
    RemoteFile(
        "spider",
        "tables.json",
        github_url(*_OFFICIAL, "evaluation_examples/examples/tables.json"),
        "61bb20aa401f03164e2d7f3b16509b7b5f79cc9c943ca7bd159046df1159e2ed",
    ),
)


class Spider(Dataset):
    """Spider's 7,000 training questions as train and dev, and its dev part as test."""

    card = DatasetCard(
        description="Spider's questions with their SQL and schemas. Its own split tests unseen databases.",
        source="Yu et al., EMNLP 2018, https://github.com/taoyds/spider",
        licence="Apache-2.0 (the repository); MIT (the copy of the training set)",
        labelled_by="Students wrote the questions and the SQL; patterns and skeletons are derived from it",
        caveats=(
            real_sql.DEV_AS_TEST,
            "The training set is Spider-Syn's copy, in its original wording. Most queries are asked twice.",
        ),
    )

    def load(self) -> PatternCorpus:
        """Download, verify and parse it, or take it from the cache."""
        return cached("spider", PatternCorpus, _read, [each.checksum for each in SOURCES], real_sql.VERSION)


def _read() -> PatternCorpus:
    from twinbench.tasks.patterns.sql.schemas import listed_schemas

    train, dev, tables = map(read_json, fetch(*SOURCES))
    examples = [Example("train", each["db_id"], each["SpiderQuestion"], each["query"]) for each in train]
    examples += [Example("test", each["db_id"], each["question"], each["query"]) for each in dev]
    return real_sql.with_own_dev(real_sql.corpus_of(examples, listed_schemas(tables)))
