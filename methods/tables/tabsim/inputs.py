"""From text to the fixed-size arrays of token ids that the paper describes. Id 0 is padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.methods.features.tokens import keras_words, tokenize
from twinbench.methods.tables.tabsim.config import SiameseConfig
from twinbench.methods.tables.tabsim.network.sizes import CAPTION_TOKENS, CELL_TOKENS


class TabSimVocabulary:
    """Words, numbered from 1."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.words = list(words)
        self.ids = {word: number for number, word in enumerate(words, 1)}


@dataclass(frozen=True)
class TokenIds:
    """Tables as ids. The words that a vocabulary lacks are numbered on from its end, in the order given."""

    captions: Ints  # (tables, 12)
    cells: Ints  # (tables, columns, rows, 4)
    unseen_in_captions: list[str]
    unseen_in_cells: list[str]


@dataclass(frozen=True)
class Reader:
    """Crops tables and numbers their words. Its cost doesn't depend on what lies outside the crop."""

    config: SiameseConfig
    caption_words: TabSimVocabulary
    cell_words: TabSimVocabulary
    all_scripts: bool = True  # False for a vocabulary that was split by Keras's rule alone

    @classmethod
    def fitted(cls, config: SiameseConfig, tables: Sequence[Table]) -> "Reader":
        """Its vocabularies hold the words that the network will see of these tables."""
        ids = cls(config, TabSimVocabulary(), TabSimVocabulary()).read(tables)
        return cls(config, TabSimVocabulary(ids.unseen_in_captions), TabSimVocabulary(ids.unseen_in_cells))

    def read(self, tables: Sequence[Table]) -> TokenIds:
        """The ids of each table's first words."""
        captions, in_captions = self._ids(
            list(map(self._caption, tables)), self.caption_words, CAPTION_TOKENS
        )
        texts = [cell for table in tables for cell in self._cells(table)]
        cells, in_cells = self._ids(texts, self.cell_words, CELL_TOKENS)
        shape = len(tables), self.config.columns, self.config.rows, CELL_TOKENS
        return TokenIds(captions, cells.reshape(shape), in_captions, in_cells)

    def texts(self, table: Table) -> list[str]:
        """The caption and the cells that are read."""
        return [self._caption(table), *self._cells(table)]

    def _caption(self, table: Table) -> str:
        return table.caption if self.config.caption else ""

    def _cells(self, table: Table) -> list[str]:
        """Column after column, cut or padded to the fixed size."""
        rows, columns = self.config.rows, self.config.columns
        turned = self.config.orientation == "vertical"
        lines = table.rows if turned else zip(*table.rows[:rows], strict=True)
        cells = [""] * (rows * columns)
        for position, column in enumerate(islice(lines, columns)):
            cells[position * rows : position * rows + min(rows, len(column))] = column[:rows]
        return cells

    def _ids(self, texts: Sequence[str], vocabulary: TabSimVocabulary, length: int) -> tuple[Ints, list[str]]:
        """(texts, length), and the words that the vocabulary lacks."""
        split = tokenize if self.all_scripts else keras_words
        known, first_unseen = vocabulary.ids, len(vocabulary.words) + 1
        positions: dict[str, int] = {}
        rows = [positions.setdefault(text, len(positions)) for text in texts]
        unseen: dict[str, int] = {}
        ids: list[int] = []
        for text in positions:
            words = split(text)[:length]
            ids += [known.get(word) or unseen.setdefault(word, first_unseen + len(unseen)) for word in words]
            ids += [0] * (length - len(words))
        return np.array(ids, np.int64).reshape(-1, length)[rows], list(unseen)
