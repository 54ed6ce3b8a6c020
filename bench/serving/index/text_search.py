"""Searching an index by a text: the retriever's scores for the content, plus a score for the names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from twinbench.core.errors import UserError
from twinbench.core.progress import notice
from twinbench.serving.index.names import NameIndex
from twinbench.serving.index.snapshot import Snapshot
from twinbench.serving.index.text_hits import TextHit
from twinbench.tasks.search.contract import Hits, Retriever
from twinbench.tasks.search.ranking import checked_search

MAX_TEXT_CHARACTERS = 100_000
# The retriever's hits that names may reorder. Any other table is taken to score as the last of them.
_CANDIDATES = 100
# A name with all the text's words gains this many times the distance from the last candidate to the first.
NAME_WEIGHT = 2.0


def checked_texts(text: str | Iterable[str]) -> list[str]:
    """One text or several as a list. Anything that isn't a text with a word in it raises `UserError`."""
    texts = list(text) if isinstance(text, Iterable) and not isinstance(text, str | bytes) else [text]
    for each in texts:
        if not isinstance(each, str):
            raise UserError(f"A {type(each).__name__} isn't a text. To search by a table, call search().")
        if len(each) > MAX_TEXT_CHARACTERS:
            raise UserError(f"A text has more than {MAX_TEXT_CHARACTERS:,} characters. Shorten it.")
        if not any(map(str.isalnum, each)):
            raise UserError("A text has no word in it. Give keywords or a question.")
    # A terminal's invalid bytes arrive as halves of characters, which no tokenizer takes.
    return [str(each).encode(errors="replace").decode() for each in texts]


class TextSearch:
    """Searches one snapshot. Where no name has a word of the text, the scores are the retriever's own."""

    def __init__(self, snapshot: Snapshot, retriever: Retriever) -> None:
        if not retriever.takes_text():
            raise UserError(
                f"{snapshot.index} was made with {snapshot.record.recipe.method}, which can't search by a "
                "text. Index again with a --method that can, such as sketch or bm25."
            )
        folder = snapshot.names_folder()
        if folder is None:
            raise UserError(
                f"The names in {snapshot.index} are damaged. `twinbench index` writes them again."
            )
        self._snapshot, self._retriever, self._names = snapshot, retriever, NameIndex(folder)
        if snapshot.record.has_samples and (most := snapshot.record.recipe.max_rows):
            notice(
                f"Tables of more than {most:,} rows are searched by a sample, so a rare word in one can be "
                "missed. `search --join` looks for whole values in every row."
            )

    def hits(self, texts: Sequence[str], k: int) -> list[list[TextHit]]:
        """The best tables for each text."""
        asked = max(k, _CANDIDATES)
        answers = checked_search(self._retriever, texts, asked, self._snapshot.record.size)
        return [
            self._ranked(text, by_content, asked, k) for text, by_content in zip(texts, answers, strict=True)
        ]

    def _ranked(self, text: str, by_content: Hits, asked: int, k: int) -> list[TextHit]:
        query = self._names.query(text)
        shares = query.shares()
        best, gain = Hits(by_content.positions[:k], by_content.scores[:k]), 0.0
        if shares is not None:
            floor, gain = _floor_and_gain(by_content, asked)
            scores = floor + gain * shares
            scores[by_content.positions] = by_content.scores + gain * shares[by_content.positions]
            is_found = shares > 0
            is_found[by_content.positions] = True
            best = Hits.best(scores[is_found], k, np.flatnonzero(is_found))
        found = []
        for position, score in zip(best.positions.tolist(), best.scores.tolist(), strict=True):
            names = self._snapshot.names(position)
            share = float(shares[position]) if shares is not None else 0.0
            for name in names:
                # The score so far is that of all the table's names together.
                lacking = share - query.share_of(name) if share and len(names) > 1 else 0.0
                found.append((-(score - gain * lacking), name, position))
        stored = self._snapshot.stored()
        return [
            TextHit(name, -negated, text, stored[position]) for negated, name, position in sorted(found)[:k]
        ]


def _floor_and_gain(by_content: Hits, asked: int) -> tuple[float, float]:
    """What a table scores that the retriever didn't return, and what a name with all the words adds."""
    scores = by_content.scores
    floor = float(scores[-1] if len(scores) == asked else scores.min(initial=0))
    top = float(scores.max(initial=floor))
    return floor, NAME_WEIGHT * (top - floor or abs(top) or 1)
