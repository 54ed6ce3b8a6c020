"""The usual baseline of retrieval, with a whole table or a text as the query."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config
from twinbench.core.table import Table
from twinbench.methods.features.english import stems, without_stop_words
from twinbench.methods.features.hashes import word_counts
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.indexes.bm25 import K1, B, Bm25Index
from twinbench.methods.indexes.documents import pack, unpack_in_batches
from twinbench.methods.indexes.updates import added
from twinbench.methods.search.words import WORD_TERMS, WordRetriever, best_matches
from twinbench.tasks.search.contract import Hits, Previous


class Bm25Config(Config):
    """The textbook's defaults for a table. Those for a text were chosen on the development corpora."""

    k1: float = Field(default=K1, ge=0, description="How slowly a word's repeats stop counting")
    b: float = Field(default=B, ge=0, le=1, description="How far a long table is held to be only wordy")
    text_k1: float = Field(default=0.3, ge=0, description="k1, where the query is a text")
    plain_texts: bool = Field(
        default=False, description="Search by a text as by a table: no stems or stop words"
    )


class Bm25(WordRetriever):
    """Okapi BM25 over the words of a table's caption, header and cells.

    A table is one document, and the query is the distinct words of a table. The idf is Lucene's, which is
    never negative. It needs no labels, and none of this was tuned. A text loses its English stop words, and
    is matched by stems with a lower k1: these three were chosen on the text task's development corpora.
    """

    config: Bm25Config
    expand_by_default = True
    search_revision = 1

    def words(self, table: Table) -> list[str]:
        """The words of the caption, the header and all cells."""
        return plain_words(" ".join(chain([table.caption], *table.rows)))

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The count of each word and of each stem. The stems double every length, which changes no score."""
        readings = []
        for table in tables:
            words = Counter(self.words(table))
            by_stem: Counter[str] = Counter()
            for stem, count in zip(stems(list(words)), words.values(), strict=True):
                by_stem[stem] += count
            stem_terms, stem_counts = word_counts(by_stem)
            readings.append(pack(*word_counts(words)) + pack(stem_terms + WORD_TERMS, stem_counts))
        return readings

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Index the counts. The tables of a previous index aren't read again."""
        Bm25Index.write(folder, unpack_in_batches(added(readings, previous)), previous)

    def open_index(self, folder: Path) -> None:
        """Map the postings."""
        self._index = Bm25Index(folder, self.config.k1, self.config.b)
        self._text_index = Bm25Index(folder, self.config.text_k1, self.config.b)

    def scores(self, terms: Ints, counts: Floats) -> Floats:
        """Each table's BM25 score, in which each distinct word of the query counts once."""
        return self._index.scores(terms, self.config.k1 + 1)

    def search_text(self, texts: Sequence[str], k: int) -> list[Hits]:
        """Search by the distinct stems of a text's words, without its stop words."""
        if self.config.plain_texts:
            return [self.search_words(plain_words(text), k) for text in texts]
        hits = []
        for text in texts:
            terms, _ = word_counts(stems(without_stop_words(plain_words(text))))
            hits.append(best_matches(self._text_index.scores(terms + WORD_TERMS, self.config.text_k1 + 1), k))
        return hits
