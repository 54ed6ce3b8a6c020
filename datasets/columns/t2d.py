"""T2D-SM: web tables against tables made from DBpedia."""

from collections import defaultdict
from collections.abc import Sequence
from zipfile import ZipFile

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.datasets.columns.preparing import cached_corpus, csv_records, csv_table, listed_pair
from twinbench.datasets.columns.wdc import BOARD_SPLITS, DEVELOPMENT_SPLITS, ORIGIN, wdc_source
from twinbench.datasets.download import fetch
from twinbench.tasks.columns.types import ColumnCorpus, ColumnPair

SOURCE = wdc_source(
    "t2d-sm", "t2d_sm/t2d_sm_wh.zip", "e3c5f4c4313ac7c000f9c6531383a6d21e56658378c2698f5ff757688feda7e7"
)


class T2dSm(Dataset):
    """The benchmark's test part."""

    card = DatasetCard(
        description="Web tables, each against a table of DBpedia's entities of the same class.",
        source=ORIGIN,
        licence="BSD-3-Clause",
        labelled_by="The people who made T2Dv2's manual gold standard",
        caveats=(
            "Only the listed pairs of columns are judged.",
            "Its web tables are all in the lake t2d, so nothing that is fitted on them may rank that lake.",
        ),
    )

    def load(self) -> ColumnCorpus:
        """The group is the pair of tables."""
        return cached_corpus("t2d-sm", lambda: _corpus(BOARD_SPLITS), SOURCE)


class T2dSmDev(Dataset):
    """The benchmark's training and validation parts, less the copies of the board's web tables."""

    card = T2dSm.card.model_copy(update={"development": True})

    def load(self) -> ColumnCorpus:
        """The group is the pair of tables."""
        return cached_corpus("t2d-sm-dev", _development_corpus, SOURCE)


def _development_corpus() -> ColumnCorpus:
    """Some web tables were crawled from several pages, and the benchmark has them in more than one part."""
    from twinbench.datasets.unlabelled import without_overlaps

    whole, board = _corpus(DEVELOPMENT_SPLITS), _corpus(BOARD_SPLITS)
    unseen = without_overlaps(
        (whole.tables[pair.left] for pair in whole.pairs), (board.tables[pair.left] for pair in board.pairs)
    )
    pairs = tuple(pair for pair in whole.pairs if whole.tables[pair.left] in unseen)
    tables = {name: whole.tables[name] for pair in pairs for name in (pair.left, pair.right)}
    dropped = {"pairs whose web table overlaps one of the board": len(whole.pairs) - len(pairs)}
    return ColumnCorpus(tables, pairs, dropped)


def _corpus(splits: Sequence[str]) -> ColumnCorpus:
    tables, pairs = {}, []
    with ZipFile(fetch(SOURCE)[0]) as archive:
        for split in splits:
            labels: dict[str, dict[ColumnPair, bool]] = defaultdict(dict)
            for record in csv_records(archive.read(f"{split}/{split}_correspondences.csv")):
                columns = int(record["column_index_left"]), int(record["column_index_right"])
                labels[record["table_name"]][columns] = record["label"] == "1"

            for name in sorted(labels):
                left, right = f"webtables/{name}", f"dbpedia_tables/{name}"
                for side in (left, right):
                    tables[side] = csv_table(archive.read(f"{split}/{side}.csv"))
                pairs.append(listed_pair(left, right, labels[name]))
    return ColumnCorpus(tables, tuple(pairs))
