"""Tables of schema.org markup, without headers, by class."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.download import RemoteFile, fetch, github_url, unpickle_plain
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.search.classes import queries_by_class
from twinbench.tasks.search.types import SearchCorpus

_ORIGIN = ("wbsg-uni-mannheim/TabAnnGPT", "b5277ce7d2f8e5b4223033407724165b74453b3d")


def _source(part: str, checksum: str) -> RemoteFile:
    name = f"sotabv2-{part}-markdown-20.pkl"
    return RemoteFile("sotab", name, github_url(*_ORIGIN, f"CPAusingLLMs/data/{name}"), checksum)


TEST = (
    _source("cta-test", "76fa1038a5ec69e7507c7b33f3c15e53e11a6f8ef55aaba29779ef320afac190"),
    _source("cpa-test", "0f564f49459aba26daae611e451b1bee61481657a4dcf8068286e27c11997829"),
)
TRAIN = (
    _source("cta-train", "bc1496c8ee23ef064335eeed79e3d80ab62438bc6ee68a4875e1d11548af8709"),
    _source("cpa-train", "2905da43bc8c85327d83076c36e30b66e9219187f40991b705e00f3437e6f723"),
)
_CARD = DatasetCard(
    description="Five-row samples of schema.org tables, without headers. Tables of one class are relevant.",
    source="SOTAB V2 (Korini et al.), as sampled in https://github.com/wbsg-uni-mannheim/TabAnnGPT",
    licence="None stated",
    labelled_by="Site owners' markup gives each table's class; the judgments are derived",
    caveats=(
        "That tables of one class are relevant to each other is our derivation.",
        "Some of the 17 classes overlap, such as Hotel and LocalBusiness.",
        "Headers read Column 1, Column 2 and so on, and there are no captions.",
    ),
)


class Sotab(Dataset):
    """The tables of the two test files."""

    card = _CARD

    def load(self) -> SearchCorpus:
        """Every table is a query."""
        return cached_lake("sotab", lambda folder: _lake(fetch(*TEST), [], folder))


class SotabDev(Dataset):
    """The tables of the two training files, but for the sites that the board has in the same class."""

    card = _CARD.model_copy(
        update={"description": "For designing methods: sites that sotab lacks.", "development": True}
    )

    def load(self) -> SearchCorpus:
        """Every table is a query."""
        return cached_lake("sotab-dev", lambda folder: _lake(fetch(*TRAIN), fetch(*TEST), folder))


def _lake(files: Iterable[Path], board_files: Iterable[Path], folder: Path) -> SearchCorpus:
    found, repeats = _by_site(files)
    taken, _ = _by_site(board_files)
    grids = {table.rows for table, _ in taken.values()}
    kept = {site: each for site, each in found.items() if site not in taken and each[0].rows not in grids}
    return SearchCorpus.of(
        {site: table for site, (table, _) in kept.items()},
        queries_by_class({site: label for site, (_, label) in kept.items()}),
        dropped={
            "further tables of one class and site": repeats,
            "tables whose site or content is on the board": len(found) - len(kept),
        },
        folder=folder,
    )


def _by_site(files: Iterable[Path]) -> tuple[dict[str, tuple[Table, str]], int]:
    """The first table of each `CLASS_HOST`, with its class; and how many others there are."""
    records = [record for path in files for record in unpickle_plain(path.read_bytes(), path.name)]
    first: dict[str, tuple[Table, str]] = {}
    for name, markdown, _column_labels, label in records:
        first.setdefault("_".join(name.split("_")[:2]), (markdown_table(markdown), label))
    return first, len(records) - len(first)


def markdown_table(text: str) -> Table:
    """From aligned Markdown whose cells may hold a bare `|`: the ruler then says where the columns are."""
    header, ruler, *body = text.split("\n")
    bars = [position for position, character in enumerate(ruler) if character == "|"]

    def cells(line: str) -> list[str]:
        if line.count("|") == len(bars):
            return line.split("|")[1:-1]
        return [line[start + 1 : end] for start, end in pairwise(bars)]

    return Table.of([cell.strip() for cell in cells(line)] for line in (header, *body))
