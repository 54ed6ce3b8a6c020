"""EHRSQL 2024: questions about one hospital database, some of which it can't answer."""

from dataclasses import replace

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.hashing import digest
from twinbench.datasets.cache import cached
from twinbench.datasets.download import RemoteFile, fetch, github_url
from twinbench.datasets.patterns import real_sql
from twinbench.datasets.patterns.real_sql import Example, read_json
from twinbench.tasks.patterns.types import PARTS, PatternCorpus, wording

_REPOSITORY = ("glee4810/ehrsql-2024", "46597893d9ffc6b9e67785b9c6dcbb06f1b62568")
_CHECKSUMS = {
    "tables.json": "8f6db5cd6a19ab1b343a9e46d073057877b841abae4f53a1e0c9b9d1021c826d",
    "train/data.json": "5831de7229fbbd3af0f22685a6c7338d2656b3a975b060ad3b5a22d0a7cc5f19",
    "train/label.json": "bbfc13a6291d8677eafe4c6b25f186708f5150abf8e19788fa567ec997855ca3",
    "valid/data.json": "106fe2d679dc66daa3b2e0797fef7badd1f9264db4e64b40677ebceda736acdc",
    "valid/label.json": "9addafb996119b0e4a1b05928a6d4d42f33c073fa6d72edbdf8273faa40a6db0",
    "test/data.json": "b694d389aaf943c2ed7d64bf62d8161b9919a3191501831e2ca767237eb44960",
    "test/label.json": "307d8666440e45d35aa7852e19d32160844025592352f47a2aa0325178005450",
}
SOURCES = tuple(
    RemoteFile("ehrsql", name, github_url(*_REPOSITORY, f"data/mimic_iv/{name}"), checksum)
    for name, checksum in _CHECKSUMS.items()
)


class EhrSql(Dataset):
    """The shared task's own three parts."""

    card = DatasetCard(
        description="Questions about MIMIC-IV, with SQL and a schema. A fifth of test have no answer.",
        source="The EHRSQL 2024 shared task, https://github.com/glee4810/ehrsql-2024",
        licence="CC BY 4.0",
        labelled_by="The shared task's organisers, from templates; the patterns are derived from the SQL",
        caveats=(
            "Questions come from templates, over one database, and most test templates occur in training.",
            "Accuracy and similarity count the questions with an answer. The others should be rejected.",
        ),
    )

    def load(self) -> PatternCorpus:
        """Download, verify and parse it, or take it from the cache."""
        return cached("ehrsql", PatternCorpus, _read, _CHECKSUMS, real_sql.VERSION)


def _read() -> PatternCorpus:
    from twinbench.tasks.patterns.sql.schemas import listed_schemas

    tables, *files = map(read_json, fetch(*SOURCES))
    examples = [
        Example(
            part, "mimic_iv", each["question"], None if labels[each["id"]] == "null" else labels[each["id"]]
        )
        for part, asked, labels in zip(PARTS, files[::2], files[1::2], strict=True)
        for each in asked["data"]
    ]
    corpus = real_sql.corpus_of(examples, listed_schemas(tables))
    # A pattern stands for its template. Questions without an answer name none, so each is its own group.
    grouped = (
        replace(each, group=digest(each.pattern or wording(each.text))[:16]) for each in corpus.questions
    )
    return replace(corpus, questions=tuple(grouped))
