"""The three TabSim methods, which differ in their table encoder alone."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.tables.tabsim.config import MARGIN, WIDTH, WORD_DIMENSIONS, SiameseConfig, TabSimConfig
from twinbench.methods.tables.tabsim.inputs import Reader, Vocabulary
from twinbench.methods.tables.tabsim.network.siamese import SiameseNetwork, WordRows
from twinbench.methods.tables.tabsim.network.tabular import AttentionEncoder, ConvolutionEncoder, LstmEncoder
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.training import Examples, train_network
from twinbench.methods.word_vectors.vectors import WordVectors, load_word_vectors
from twinbench.tasks.tables.contract import LabelledPairs, TableEmbedder, distinct_tables


class SiameseMethod(TableEmbedder):
    config: SiameseConfig
    metric = "euclidean"
    fixed_threshold = 1 - MARGIN / 2

    @abstractmethod
    def table_encoder(self) -> nn.Module: ...

    def prepare(self) -> None:
        self.vectors = load_word_vectors(self.config.vectors, WORD_DIMENSIONS, self.context)

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        device = torch.device(self.context.device)
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(self.context.seed)
            self.initialise(Reader.fitted(self.config, train.tables))
            training = self.examples(train)
            if not training.tables.cells.any() and not training.tables.captions.any():
                raise UserError("The training tables hold no words where TabSim reads. Check their content.")
            held_out = self.examples(validation) if len(validation) else None
            train_network(self.network, training, held_out, self.config, self.context)

    def embed(self, tables: Sequence[Table]) -> Floats:
        if not tables:
            return np.zeros((0, WIDTH * (1 + self.config.caption)), np.float32)
        return self.network.to(self.context.device).embed(*self._inputs(tables)).cpu().numpy()

    def initialise(self, reader: Reader) -> None:
        """An untrained network for the reader's vocabularies."""
        self.reader = reader
        words = self._word_rows(reader.caption_words.words, reader.cell_words.words)
        self.network = SiameseNetwork(words, self.table_encoder(), self.config.caption).to(
            self.context.device
        )

    def examples(self, labelled: LabelledPairs) -> Examples:
        tables, sides = distinct_tables(labelled.pairs)
        similar = torch.tensor(labelled.labels, dtype=torch.bool, device=self.context.device)
        return Examples(*self._inputs(tables), sides, similar)

    def state(self) -> State:
        return {
            "vectors": self.vectors.state(),
            "caption_words": self.reader.caption_words.words,
            "cell_words": self.reader.cell_words.words,
            "weights": {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()},
        }

    def restore(self, state: State) -> None:
        self.vectors = WordVectors.from_state(state["vectors"])
        self.initialise(
            Reader(self.config, Vocabulary(state["caption_words"]), Vocabulary(state["cell_words"]))
        )
        self.network.load_state_dict({name: torch.tensor(array) for name, array in state["weights"].items()})

    def _inputs(self, tables: Sequence[Table]) -> tuple[DistinctTables, WordRows]:
        ids = self.reader.read(tables)
        return DistinctTables.of(ids.captions, ids.cells), self._word_rows(
            ids.unseen_in_captions, ids.unseen_in_cells
        )

    def _word_rows(self, in_captions: Sequence[str], in_cells: Sequence[str]) -> WordRows:
        rows = torch.as_tensor(self.vectors.lookup([*in_captions, *in_cells]), device=self.context.device)
        return WordRows(rows[: len(in_captions)], rows[len(in_captions) :])


class TabSim(SiameseMethod):
    """A Siamese network with self-attention over cells and columns (Habibi, Starlinger and Leser 2020).

    Bi-LSTMs read the caption and each cell. Attention and an MLP join a column's cells, and then the
    table's columns. It reads the first 9 rows and 9 columns, and learns with a contrastive loss. A pair's
    score is one minus the Euclidean distance of its tables.
    """

    config: TabSimConfig

    def table_encoder(self) -> nn.Module:
        return AttentionEncoder(self.config.rows, self.config.columns, mean=self.config.pooling == "mean")


class TabSimL(SiameseMethod):
    """TabSim with Bi-LSTMs in place of attention: the paper's TabSim(L).

    A column is read as a sequence of cells and a table as a sequence of columns, so their order counts.
    """

    config: SiameseConfig

    def table_encoder(self) -> nn.Module:
        return LstmEncoder()


class TabSimC(SiameseMethod):
    """TabSim with a 3×3 convolution in place of attention: the paper's TabSim(C).

    A table is read as an image whose pixels are cell vectors, so each cell's position counts.
    """

    config: SiameseConfig

    def table_encoder(self) -> nn.Module:
        return ConvolutionEncoder(self.config.rows, self.config.columns)
