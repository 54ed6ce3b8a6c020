"""Sheets of what a record holds beside its metrics: the effect of order, and accuracy broken down."""

from collections.abc import Sequence
from statistics import fmean

from twinbench.reports.tables.catalogue import Catalogue, row_label
from twinbench.reports.tables.leakage import has_less_data
from twinbench.reports.tables.sheet import Cell, Section, Sheet, number
from twinbench.reports.tables.wording import percent
from twinbench.results.boards import Board
from twinbench.results.rows import Row

_SHUFFLE_COLUMNS = ("Method", "Mean change", "Largest change", "Score spread", "Decisions changed (%)")
_SHUFFLE_NOTES = (
    "The change in score when both tables of a sample of test pairs have their rows and columns shuffled.",
    "The spread is the standard deviation of the method's test scores, for scale. Decisions are at the "
    "chosen threshold.",
)


def shuffle_sheets(catalogue: Catalogue) -> list[Sheet]:
    sections = []
    for board in catalogue.one_a_corpus():
        # A smaller training set says nothing new about order.
        full = [row for row in _rows_with(board, "shuffle") if not has_less_data(row)]
        if full:
            sections.append(Section(catalogue.title(board), [_shuffle_row(board, row) for row in full]))
    title = "Does the order of rows and columns matter?"
    return [Sheet("shuffle", title, _SHUFFLE_COLUMNS, sections, _SHUFFLE_NOTES)] if sections else []


def breakdown_sheets(catalogue: Catalogue) -> list[Sheet]:
    return [
        build(catalogue, board, rows)
        for board in catalogue.boards
        for detail, build in (
            ("accuracy_by_constituent", _by_constituent),
            ("accuracy_by_frequency", _by_frequency),
        )
        if (rows := _rows_with(board, detail))
    ]


def _rows_with(board: Board, detail: str) -> list[Row]:
    return [row for row in board.rows if all(getattr(run.result.details, detail, None) for run in row.runs)]


def _shuffle_row(board: Board, row: Row) -> list[Cell]:
    seeds = [run.result.details.model_dump()["shuffle"] for run in row.runs]
    return [
        Cell(row_label(board, row)),
        number(f"{fmean(seed['mean_change'] for seed in seeds):.3f}"),
        number(f"{max(seed['max_change'] for seed in seeds):.3f}"),
        number(f"{fmean(seed['score_spread'] for seed in seeds):.3f}"),
        number(percent(fmean(seed["decisions_changed"] for seed in seeds))),
    ]


def _by_constituent(catalogue: Catalogue, board: Board, rows: Sequence[Row]) -> Sheet:
    seeds = [[run.result.details.model_dump()["accuracy_by_constituent"] for run in row.runs] for row in rows]
    return _accuracies(
        f"constituents-{catalogue.slug(board)}",
        f"Accuracy by constituent: {catalogue.title(board)}",
        [row_label(board, row) for row in rows],
        seeds,
        "The share of test questions, in percent, whose nearest known question agrees in that constituent.",
    )


def _by_frequency(catalogue: Catalogue, board: Board, rows: Sequence[Row]) -> Sheet:
    bands = [[run.result.details.model_dump()["accuracy_by_frequency"] for run in row.runs] for row in rows]
    seeds = [[{name: band["accuracy"] for name, band in seed.items()} for seed in row] for row in bands]
    sizes = "; ".join(f"{band['questions']:,}" for band in bands[0][0].values())
    return _accuracies(
        f"frequency-{catalogue.slug(board)}",
        f"Accuracy by a template's frequency: {catalogue.title(board)}",
        [row_label(board, row) for row in rows],
        seeds,
        f"In percent, by how often the template occurs in training. Test questions, band by band: {sizes}.",
    )


def _accuracies(
    name: str, title: str, labels: Sequence[str], seeds: Sequence[Sequence[dict[str, float]]], note: str
) -> Sheet:
    def mean(row: Sequence[dict[str, float]], column: str) -> Cell:
        known = all(column in seed for seed in row)
        return number(percent(fmean(seed[column] for seed in row))) if known else Cell()

    columns = list(dict.fromkeys(column for row in seeds for seed in row for column in seed))
    cells = [
        [Cell(label), *(mean(row, column) for column in columns)]
        for label, row in zip(labels, seeds, strict=True)
    ]
    return Sheet(name, title, ["Method", *columns], [Section("", cells)], [note])
