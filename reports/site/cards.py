"""What the page says about each dataset and method."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from twinbench.core.contracts import DatasetCard
from twinbench.core.options import option_text
from twinbench.reports.published import PublishedRun
from twinbench.reports.published.drift import audit_facts
from twinbench.reports.site.links import built_in_module, stated_code
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.wording import slug
from twinbench.results.boards import Board
from twinbench.results.rows import Row

Facts = list[tuple[str, str]]
_ANSWERS = {True: "yes", False: "no", None: "not stated"}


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

    row: Row  # the one that is nearest to its defaults
    task: str  # the title of the first task in which it has a row
    paragraphs: list[str]
    facts: Facts
    ranks: dict[str, int | None]  # by the board's slug; None where it stands under another row


def method_anchor(row: Row) -> str:
    """The anchor of a method's card. Two plug-ins of one name have a card each."""
    return f"method-{slug(row.key.name + (f' {row.key.origin}' if row.key.origin else ''))}"


def dataset_entries(board_set: BoardSet) -> list[CorpusEntry]:
    """An entry for each corpus."""
    return [
        CorpusEntry(
            board_set.corpus_title(board),
            board.dataset.fingerprint,
            board.dataset.card,
            list(audit_facts(board.dataset.audit.model_dump())),
        )
        for board in board_set.one_per_corpus()
    ]


def method_entries(board_set: BoardSet) -> list[MethodEntry]:
    """An entry for each method, sorted by name, with the controls last."""
    found: dict[str, dict[str, tuple[Board, Row]]] = defaultdict(dict)
    for board in board_set.boards:
        board_slug = board_set.slug(board)
        for row in sorted(board.rows, key=_plainness):
            found[method_anchor(row)].setdefault(board_slug, (board, row))
    entries = [_method_entry(places) for _, places in sorted(found.items())]
    return sorted(entries, key=lambda entry: entry.row.traits.control)


def source_facts(row: Row) -> Facts:
    """Where a row's code is, as text."""
    if module := built_in_module(row):
        return [("Module", module), *([("It follows", row.traits.code)] if row.traits.code else [])]
    return [("Code", code)] if (code := stated_code(row)) else []


def options_text(config: Mapping[str, Any]) -> str:
    """A config on one line, with each option as `--set` takes it."""
    return ", ".join(f"{key}={option_text(value)}" for key, value in config.items()) or "none"


def _plainness(row: Row) -> tuple[bool, int, str]:
    """Equally plain rows go by label and not by score, so that a card shows one of them on every board."""
    return bool(row.parent), len(row.result.method.changed), row.label


def _method_entry(places: Mapping[str, tuple[Board, Row]]) -> MethodEntry:
    first_board, _ = next(iter(places.values()))
    row = min((row for _, row in places.values()), key=lambda row: len(row.result.method.changed))
    method, run = row.result.method, row.runs[0]
    card = run.card if isinstance(run, PublishedRun) else None
    facts = [
        ("Needs labels", _ANSWERS[row.traits.needs_labels]),
        ("Transformer", _ANSWERS[row.traits.transformer]),
        *([("Trained on", card.trained_on)] if card else []),
        *source_facts(row),
        ("Options", options_text(method.config)),
        ("Version", str(method.version)),
    ]
    ranks = {board_slug: None if each.parent else each.rank for board_slug, (_, each) in places.items()}
    description = card.description if card else method.description
    return MethodEntry(row, first_board.task.title, description.split("\n\n"), facts, ranks)
