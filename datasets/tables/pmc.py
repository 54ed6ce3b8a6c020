"""The TabSim paper's gold standard of biomedical tables."""

import html
import re
from pathlib import Path
from urllib.parse import unquote

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.datasets.cache import cached
from twinbench.datasets.download import RemoteFile, fetch, github_url, unpickle_plain
from twinbench.tasks.tables.types import Pair, TableCorpus

SOURCE = RemoteFile(
    "pmc",
    "tables.pickle",
    github_url("Marhabibi/TabSim", "8cec806a1c8a06c4f0d733daa417d55eb5f6a5d0", "tables.pickle"),
    "f893cc3b5042bae303e7850da7112c6ed3a71fb93e61e48daad6767e03c03e50",
)
_DISSIMILAR = 3
_WORST_RANK = 6


class Pmc(Dataset):
    """The TabSim paper's pairs of tables from PubMed Central."""

    card = DatasetCard(
        description="Pairs of tables from PubMed Central articles: the TabSim paper's own gold standard.",
        source="Habibi, Starlinger and Leser 2020, https://github.com/Marhabibi/TabSim",
        licence="None stated",
        labelled_by="The paper's five annotators",
        caveats=(
            "The authors' folds leak: most test candidates also occur in training.",
            "Six candidates account for 268 of the 1,391 pairs.",
            "77 pairs occur in both directions, 4 of them with opposite labels, and 2 pair identical tables. "
            "They are kept, as in the paper.",
            "The 46 pairs of the middle label count as similar, as in the paper. "
            "The authors' script counts them as dissimilar.",
        ),
    )

    def load(self) -> TableCorpus:
        """Downloaded and prepared on first use."""
        return cached("pmc", TableCorpus, lambda: read_pmc(*fetch(SOURCE)), SOURCE.checksum)


def read_pmc(path: Path) -> TableCorpus:
    """The corpus, with the authors' folds."""
    folds = unpickle_plain(path.read_bytes(), path.name)
    tables: dict[str, Table] = {}
    pairs = []
    for fold, judgments in enumerate(folds):
        for caption1, caption2, rows1, rows2, label, id1, id2, rank in judgments:
            query, candidate = _table_id(id1), _table_id(id2)
            for name, caption, rows in ((query, caption1, rows1), (candidate, caption2, rows2)):
                if name not in tables:
                    tables[name] = Table.of((map(_clean, row) for row in rows), _clean(caption))
            pairs.append(Pair(query, candidate, label != _DISSIMILAR, float(_WORST_RANK - rank), query, fold))
    return TableCorpus(tables, tuple(pairs))


def _table_id(file_name: str) -> str:
    """From `'Journal--PMC1.nxml'-%22T2%22.pickle` to `PMC1/T2`."""
    return re.sub(r""".*--(PMC\d+)\.nxml'-"(.*)"\.pickle""", r"\1/\2", unquote(file_name))


def _clean(text: str) -> str:
    """The authors stored Python's escaped form of XML text: undo both escapes."""
    unescaped = re.sub(r"\\([nt\\'])", lambda match: " " if match[1] in "nt" else match[1], text)
    return " ".join(html.unescape(unescaped).split())
