"""A TabSim network together with its vocabularies and word vectors: from tables to vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context, State
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.tables.foreign import foreign_offsets, learned_scripts
from twinbench.methods.tables.tabsim.config import SiameseConfig
from twinbench.methods.tables.tabsim.inputs import Reader, TabSimVocabulary
from twinbench.methods.tables.tabsim.network.siamese import SiameseNetwork, WordRows
from twinbench.methods.tables.tabsim.network.sizes import MARGIN, WIDTH
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.training import PairInputs, train_network
from twinbench.methods.tables.tabsim.version_1 import upgraded_weights
from twinbench.methods.word_vectors.vectors import WordVectors
from twinbench.tasks.tables.contract import LabelledPairs, distinct_tables

_TABLES_AT_ONCE = 2_000  # their unseen words' vectors are held together


class TabSimModel:
    """It has a network once it is fitted, restored or initialised."""

    def __init__(self, config: SiameseConfig, vectors: WordVectors) -> None:
        self.config = config
        self.vectors = vectors

    def initialise(self, reader: Reader, tabular: nn.Module) -> None:
        """Make an untrained network for the reader's vocabularies, on the CPU."""
        self.reader = reader
        self.scripts = learned_scripts([*reader.caption_words.words, *reader.cell_words.words])
        words = self._word_rows(reader.caption_words.words, reader.cell_words.words, "cpu")
        self.network = SiameseNetwork(words, tabular, self.config.caption)

    def fit(
        self,
        train: LabelledPairs,
        validation: LabelledPairs,
        tabular: Callable[[], nn.Module],
        context: Context,
    ) -> None:
        """Train a new network from the context's seed, leaving torch's own generator as it was."""
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(context.seed)
            self.initialise(Reader.fitted(self.config, train.tables), tabular())
        training = self.examples(train, context.device)
        if not training.tables.cells.any() and not training.tables.captions.any():
            raise UserError("The training tables hold no words where TabSim reads. Check their content.")
        held_out = self.examples(validation, context.device) if len(validation) else None
        train_network(self.network.to(context.device), training, held_out, self.config, context)

    def embed(self, tables: Sequence[Table], device: str) -> Floats:
        """φ(c) ⊕ φ(t) of each table: float32 (tables, 200), or 100 without captions."""
        vectors = np.empty((len(tables), WIDTH * (1 + self.config.caption)), np.float32)
        network = self.network.to(device)
        for start in range(0, len(tables), _TABLES_AT_ONCE):
            part = slice(start, start + _TABLES_AT_ONCE)
            vectors[part] = network.embed(*self._inputs(tables[part], device)).cpu().numpy()
            texts = [" ".join(self.reader.texts(table)) for table in tables[part]]
            vectors[part] += MARGIN * foreign_offsets(texts, self.scripts, self.vectors, vectors.shape[1])
        return vectors

    def examples(self, labelled: LabelledPairs, device: str) -> PairInputs:
        """The pairs as the network takes them."""
        tables, sides = distinct_tables(labelled.pairs)
        similar = torch.tensor(labelled.labels, dtype=torch.bool, device=device)
        return PairInputs(*self._inputs(tables, device), sides, similar)

    def state(self) -> State:
        """The word vectors, the vocabularies and the weights."""
        return {
            "layout": 2,
            "all_scripts": self.reader.all_scripts,
            "vectors": self.vectors.state(),
            "caption_words": self.reader.caption_words.words,
            "cell_words": self.reader.cell_words.words,
            "weights": {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()},
        }

    @classmethod
    def from_state(cls, config: SiameseConfig, state: State, tabular: Callable[[], nn.Module]) -> TabSimModel:
        """The model whose state() this is, in today's layout or in the first."""
        model = cls(config, WordVectors.from_state(state["vectors"], as_fitted=True))
        all_scripts = state.get("all_scripts", False)
        reader = Reader(
            config,
            TabSimVocabulary(state["caption_words"]),
            TabSimVocabulary(state["cell_words"]),
            all_scripts,
        )
        weights = state["weights"] if "layout" in state else upgraded_weights(state["weights"])
        with torch.random.fork_rng([]):
            model.initialise(reader, tabular())
        model.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return model

    def _inputs(self, tables: Sequence[Table], device: str) -> tuple[DistinctTables, WordRows]:
        ids = self.reader.read(tables)
        unseen = self._word_rows(ids.unseen_in_captions, ids.unseen_in_cells, device)
        return DistinctTables.of(ids.captions, ids.cells), unseen

    def _word_rows(self, in_captions: Sequence[str], in_cells: Sequence[str], device: str) -> WordRows:
        rows = torch.as_tensor(self.vectors.lookup([*in_captions, *in_cells]), device=device)
        return WordRows(rows[: len(in_captions)], rows[len(in_captions) :])
