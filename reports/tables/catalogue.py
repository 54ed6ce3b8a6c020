"""Finds boards and rows by name, and keeps a list of what was looked for in vain."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from twinbench.core.hashing import digest
from twinbench.core.options import option_text
from twinbench.datasets import ENTRIES
from twinbench.reports.papers.quoted import FINGERPRINTS
from twinbench.reports.tables.wording import slug
from twinbench.results.boards import Board
from twinbench.results.record import Result
from twinbench.results.rows import Row

DEFAULT_OUT = Path("results")
Options = Mapping[str, object]


@dataclass(frozen=True)
class Missing:
    item: str
    command: str

    def __str__(self) -> str:
        return f"{self.item}: {self.command}"


def dataset_argument(result: Result) -> str:
    """What `--dataset` was given: a registered name, or a folder."""
    return dict(pairwise(result.arguments)).get("--dataset", result.dataset.name)


def method_argument(result: Result) -> str:
    """What `--method` was given: a registered name, or a file and a class."""
    return dict(pairwise(result.arguments)).get("--method", result.method.name)


def is_built_in(result: Result) -> bool:
    """A user's folder may bear a built-in corpus's name, so the name alone doesn't tell."""
    return dataset_argument(result) in {entry.name for entry in ENTRIES}


def find_row(board: Board | None, method: str, options: Options | None = None) -> Row | None:
    """The row with just these options changed. A user's own comes before a published one."""
    rows = [
        row
        for row in (board.rows if board else [])
        if row.result.method.name == method and row.result.method.changed == dict(options or {})
    ]
    return max(rows, key=lambda row: (not row.published, row.result.created), default=None)


def plainest_row(board: Board, method: str) -> Row | None:
    """The method's row that is nearest to its defaults. Not its best: that would be a choice on test data."""
    rows = [row for row in board.rows if row.result.method.name == method]
    return min(rows, key=lambda row: (len(row.result.method.changed), row.published, row.label), default=None)


def row_label(board: Board, row: Row) -> str:
    mixed = not all(each.published for each in board.rows)
    return f"{row.label} [published]" if row.published and mixed else row.label


class Catalogue:
    def __init__(self, boards: Iterable[Board], out: Path = DEFAULT_OUT) -> None:
        self.boards = list(boards)
        self.out = out
        self.missing: list[Missing] = []

    def corpus_title(self, board: Board) -> str:
        """The dataset's name, with its fingerprint if another corpus has that name."""
        name, fingerprint = board.dataset.name, board.dataset.fingerprint
        shared = any(b.dataset.name == name and b.dataset.fingerprint != fingerprint for b in self.boards)
        return f"{name} ({fingerprint[:8]})" if shared else name

    def title(self, board: Board) -> str:
        others = [b for b in self.of_corpus(board) if b.split == board.split and b is not board]
        folds = f", folds {board.folds_digest[:8]}" if others else ""
        return f"{self.corpus_title(board)}, {board.split} split{folds}"

    def slug(self, board: Board) -> str:
        namesakes = [b for b in self.boards if (b.dataset.name, b.split) == (board.dataset.name, board.split)]
        suffix = f"-{digest(board.dataset.fingerprint, board.folds_digest)[:8]}" if len(namesakes) > 1 else ""
        return f"{slug(board.dataset.name)}-{board.split}{suffix}"

    def of_corpus(self, board: Board) -> list[Board]:
        return [each for each in self.boards if each.dataset.fingerprint == board.dataset.fingerprint]

    def one_a_corpus(self) -> list[Board]:
        """For each corpus, its board with the most methods."""

        def size(board: Board) -> tuple[int, int]:
            return len({row.result.method.name for row in board.rows}), len(board.rows)

        fullest = (max(self.of_corpus(board), key=size) for board in self.boards)
        return list({board.dataset.fingerprint: board for board in fullest}.values())

    def built_in(self, dataset: str, split: str) -> Board | None:
        """Of several versions of a built-in corpus, the one that the papers are quoted for, or the newest."""

        def preference(board: Board) -> tuple[bool, object]:
            newest = max(row.result.created for row in board.rows)
            return board.dataset.fingerprint == FINGERPRINTS.get(dataset), newest

        boards = [
            board
            for board in self.boards
            if board.split == split and any(dataset_argument(row.result) == dataset for row in board.rows)
        ]
        return max(boards, key=preference, default=None)

    def want(
        self, item: str, dataset: str, split: str, methods: Sequence[str], options: Options | None = None
    ) -> None:
        """Note that `item` lacks these methods' runs, if there are any."""
        if not methods:
            return
        words = ["twinbench", "run", "--method", ",".join(methods), "--dataset", dataset, "--split", split]
        for key, value in (options or {}).items():
            words += ["--set", f"{key}={option_text(value)}"]
        if self.out != DEFAULT_OUT:
            words += ["--out", str(self.out)]
        self.missing.append(Missing(item, shlex.join(words)))

    def want_on(self, board: Board, item: str, methods: Sequence[str]) -> None:
        dataset = dataset_argument(board.rows[0].result)
        self.want(f"{item} for {self.title(board)}", dataset, board.split, methods)
