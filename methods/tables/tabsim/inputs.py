"""From text to the fixed-size arrays of token ids that the paper describes. Id 0 is padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.methods.tables.tabsim.config import CAPTION_TOKENS, CELL_TOKENS, SiameseConfig
from twinbench.methods.text.tokens import tokenize


class Vocabulary:
    """Words, numbered from 1."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.words = list(words)
        self._ids = {word: number for number, word in enumerate(words, 1)}

    def ids(self, texts: Sequence[str], length: int, unseen: dict[str, int]) -> Ints:
        """(texts, length). Other words are numbered on from the vocabulary's end, and added to `unseen`."""
        places: dict[str, int] = {}
        rows = [places.setdefault(text, len(places)) for text in texts]
        ids: list[int] = []
        for text in places:
            words = tokenize(text)[:length]
            ids += [
                self._ids.get(word) or unseen.setdefault(word, len(self.words) + len(unseen) + 1)
                for word in words
            ]
            ids += [0] * (length - len(words))
        return np.array(ids, np.int64).reshape(-1, length)[rows]


@dataclass(frozen=True)
class TokenIds:
    captions: Ints  # (tables, 12)
    cells: Ints  # (tables, columns, rows, 4)
    # The words that each vocabulary lacks, in the order of their ids.
    unseen_in_captions: list[str]
    unseen_in_cells: list[str]


@dataclass(frozen=True)
class Reader:
    config: SiameseConfig
    caption_words: Vocabulary
    cell_words: Vocabulary

    @classmethod
    def fitted(cls, config: SiameseConfig, tables: Sequence[Table]) -> "Reader":
        """Its vocabularies hold the words that the network will see of these tables."""
        ids = cls(config, Vocabulary(), Vocabulary()).read(tables)
        return cls(config, Vocabulary(ids.unseen_in_captions), Vocabulary(ids.unseen_in_cells))

    def read(self, tables: Sequence[Table]) -> TokenIds:
        in_captions: dict[str, int] = {}
        in_cells: dict[str, int] = {}
        captions = [table.caption if self.config.caption else "" for table in tables]
        cells = [cell for table in tables for cell in self._crop(table)]
        shape = len(tables), self.config.columns, self.config.rows, CELL_TOKENS
        return TokenIds(
            self.caption_words.ids(captions, CAPTION_TOKENS, in_captions),
            self.cell_words.ids(cells, CELL_TOKENS, in_cells).reshape(shape),
            list(in_captions),
            list(in_cells),
        )

    def _crop(self, table: Table) -> list[str]:
        """Column after column, cut or padded to the fixed size."""
        rows, columns = self.config.rows, self.config.columns
        turned = self.config.orientation == "vertical"
        cells = [""] * (rows * columns)
        for place, column in enumerate(table.rows if turned else zip(*table.rows[:rows], strict=True)):
            if place == columns:
                break
            cells[place * rows : place * rows + min(rows, len(column))] = column[:rows]
        return cells
