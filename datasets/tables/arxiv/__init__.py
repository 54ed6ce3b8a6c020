"""Result tables of machine-learning papers on arXiv, grouped by leaderboard."""

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.datasets.cache import cached
from twinbench.datasets.download import fetch
from twinbench.datasets.tables.arxiv.pairs import board, development
from twinbench.datasets.tables.arxiv.results import Results, read_results
from twinbench.datasets.tables.arxiv.sources import SOURCE, listed_papers
from twinbench.tasks.tables.types import TableCorpus

_VERSION = 1  # raise it when a change to this package or to the LaTeX reader changes the corpus
_CARD = DatasetCard(
    description="Result tables of machine-learning papers. Two are similar if they share a leaderboard.",
    source='The CLEF 2024 "SOTA?" corpus, https://github.com/jd-coderepos/sota',
    licence="CC BY-SA 4.0",
    labelled_by="The Papers with Code community listed each paper's scores; the labels of pairs are derived",
    caveats=(
        "Not the TabSim paper's arXiv corpus (TableArXiv, physics), so its figures aren't comparable.",
        "The link from a leaderboard to a table is derived, by finding the paper's scores in its tables.",
        "Nobody judged the dissimilar pairs: their papers share a task, but no family of datasets.",
        "Upstream removed inline mathematics, so some cells are empty or have lost a sign such as ±.",
    ),
)


class Arxiv(Dataset):
    """Result tables, paired within leaderboards and tasks."""

    card = _CARD

    def load(self) -> TableCorpus:
        """Downloaded and prepared on first use."""
        return cached("arxiv", TableCorpus, lambda: board(paper_results()), *_inputs())


class ArxivDev(Dataset):
    """The leaderboards and papers that `Arxiv` leaves out."""

    card = _CARD.model_copy(
        update={
            "development": True,
            "description": "For designing methods: the leaderboards and papers that arxiv leaves out.",
            "caveats": (*_CARD.caveats, "It has fewer candidates a query, and shares some tasks with arxiv."),
        }
    )

    def load(self) -> TableCorpus:
        """Downloaded and prepared on first use."""
        return cached("arxiv-dev", TableCorpus, lambda: development(paper_results()), *_inputs())


def paper_results() -> Results:
    """Every paper's table for each of its leaderboards."""
    return cached("arxiv-results", Results, lambda: read_results(*fetch(SOURCE)), *_inputs())


def _inputs() -> tuple[object, ...]:
    return _VERSION, SOURCE.checksum, sorted(listed_papers())
