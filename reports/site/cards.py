"""What the page says about each dataset, method and row."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from twinbench.core.contracts import DatasetCard
from twinbench.core.options import option_text
from twinbench.reports.published import PublishedRun
from twinbench.reports.published.drift import audit_facts
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.marks import ROW_MARKS, row_marks
from twinbench.reports.tables.wording import slug
from twinbench.results.boards import Board
from twinbench.results.rows import Row

Facts = list[tuple[str, str]]


@dataclass(frozen=True)
class CorpusEntry:
    """A dataset's card on the page."""

    title: str
    fingerprint: str
    card: DatasetCard
    audit: Facts


@dataclass(frozen=True)
class MethodEntry:
    """A method's card on the page."""

    anchor: str
    name: str
    task: str  # the title of the first that it stands in
    paragraphs: list[str]
    facts: Facts
    boards: list[tuple[str, str]]  # each one's slug, and its title with the method's rank


def method_anchor(row: Row) -> str:
    """The anchor of a method's card. Two plug-ins of one name have a card each."""
    return f"method-{slug(row.key.name + (f' {row.key.origin}' if row.key.origin else ''))}"


def dataset_entries(board_set: BoardSet) -> list[CorpusEntry]:
    """One a corpus."""
    return [
        CorpusEntry(
            board_set.corpus_title(b),
            b.dataset.fingerprint,
            b.dataset.card,
            list(audit_facts(b.dataset.audit.model_dump())),
        )
        for b in board_set.one_a_corpus()
    ]


def method_entries(board_set: BoardSet) -> list[MethodEntry]:
    """One a method, described by its row that is nearest to the defaults."""
    found: dict[str, dict[str, tuple[Board, Row]]] = defaultdict(dict)
    for board in board_set.boards:
        for row in sorted(board.rows, key=lambda row: (len(row.result.method.changed), row.published)):
            found[method_anchor(row)].setdefault(board_set.slug(board), (board, row))
    entries = []
    for anchor, rows in sorted(found.items()):
        first = next(iter(rows.values()))[0]
        row = min((row for _, row in rows.values()), key=lambda row: len(row.result.method.changed))
        method, run = row.result.method, row.runs[0]
        card = run.card if isinstance(run, PublishedRun) else None
        facts = [("Trained on", card.trained_on), ("Code", card.code)] if card else []
        facts += [("Options", _options(method.config)), ("Version", str(method.version))]
        boards = [
            (name, f"{board_set.title(board)}: {'variant' if each.parent else f'rank {each.rank}'}")
            for name, (board, each) in rows.items()
        ]
        description = card.description if card else method.description
        entries.append(
            MethodEntry(anchor, method.name, first.task.title, description.split("\n\n"), facts, boards)
        )
    return entries


def run_facts(row: Row) -> Facts:
    """How a row was made."""
    result, machine, run = row.result, row.result.environment, row.runs[0]
    commit = f", commit {machine.commit[:12]}" if machine.commit else ""
    return [
        *([("Code", run.card.code)] if isinstance(run, PublishedRun) and run.card else []),
        ("Seeds", ", ".join(map(str, row.seeds))),
        ("Options", _options(result.method.config)),
        ("Hardware", f"{machine.processor}; {machine.device}, {machine.threads} of {machine.cores} threads"),
        ("Version", f"twinbench {machine.twinbench}{commit}, Python {machine.python}"),
        ("Date", f"{result.created:%Y-%m-%d}"),
        *(("Note", note) for note in (*map(ROW_MARKS.__getitem__, row_marks(row)), *result.notes)),
    ]


def _options(config: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={option_text(value)}" for key, value in config.items()) or "none"
