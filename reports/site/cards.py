"""What the page says about each dataset, method and row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from twinbench.core.contracts import DatasetCard
from twinbench.core.options import option_text
from twinbench.reports.tables.catalogue import Catalogue
from twinbench.results.rows import Row

Facts = list[tuple[str, str]]


@dataclass(frozen=True)
class CorpusCard:
    title: str
    fingerprint: str
    card: DatasetCard
    audit: Facts


@dataclass(frozen=True)
class MethodCard:
    name: str
    task: str
    paragraphs: list[str]
    options: str
    boards: list[tuple[str, str, int]]  # slug, title, and the rank of its row that is nearest to the defaults


def dataset_cards(catalogue: Catalogue) -> list[CorpusCard]:
    return [
        CorpusCard(
            catalogue.corpus_title(b),
            b.dataset.fingerprint,
            b.dataset.card,
            list(_flat(b.dataset.audit.model_dump())),
        )
        for b in catalogue.one_a_corpus()
    ]


def method_cards(catalogue: Catalogue) -> list[MethodCard]:
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    ranks: dict[tuple[str, str], dict[tuple[str, str], int]] = defaultdict(dict)
    for board in catalogue.boards:
        for row in sorted(board.rows, key=lambda row: (len(row.result.method.changed), row.rank)):
            key = board.task.name, row.result.method.name
            rows[key].append(row)
            ranks[key].setdefault((catalogue.slug(board), catalogue.title(board)), row.rank)
    found = []
    for task, name in sorted(rows):
        method = min((row.result.method for row in rows[task, name]), key=lambda each: len(each.changed))
        boards = [(*board, rank) for board, rank in ranks[task, name].items()]
        found.append(
            MethodCard(name, task, method.description.split("\n\n"), _options(method.config), boards)
        )
    return found


def run_facts(row: Row) -> Facts:
    result, machine = row.result, row.result.environment
    commit = f", commit {machine.commit[:12]}" if machine.commit else ""
    return [
        ("Seeds", ", ".join(map(str, row.seeds))),
        ("Options", _options(result.method.config)),
        ("Hardware", f"{machine.processor}; {machine.device}, {machine.threads} of {machine.cores} threads"),
        ("Version", f"twinbench {machine.twinbench}{commit}, Python {machine.python}"),
        ("Date", f"{result.created:%Y-%m-%d}"),
        *(("Note", note) for note in result.notes),
    ]


def _options(config: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={option_text(value)}" for key, value in config.items()) or "none"


def _flat(audit: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in audit.items():
        name = prefix + key.replace("_", " ")
        if isinstance(value, Mapping):
            yield from _flat(value, "" if key == "splits" else f"{name}: ")
        elif isinstance(value, list):
            yield name, ", ".join(map(str, value))
        else:
            yield name, f"{value:,}" if isinstance(value, int | float) else str(value)
