"""The published results as Markdown: a page for each task, and the blocks of the pages written by hand."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from twinbench.reports.figures.plot import Plot
from twinbench.reports.publish.headline import headline_sheet
from twinbench.reports.site.contents import Contents
from twinbench.reports.tables import escaping
from twinbench.reports.tables.boards import RANK_NOTE, ablation_sheets, board_sheet
from twinbench.reports.tables.formats import to_markdown
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.standings import OUTCOME_NOTE, standing_sheet
from twinbench.reports.tasks.view import PAPERS, ROBUSTNESS, Topic
from twinbench.results.boards import Board
from twinbench.tasks import get_task

TASK_PAGES = Path("docs/findings/boards")
# The first line of each of those pages, by which we know that we may replace or delete it.
GENERATED = "<!-- Generated from the published records by `./nox -s publish`. Don't edit. -->"


class Findings:
    """Writes `contents` as Markdown. `figures` names those that are in the folder of figures."""

    def __init__(self, contents: Contents, figures: Collection[str]) -> None:
        self._contents, self._figures = contents, figures
        self._board_set = contents.board_set
        self._boards: dict[str, list[Board]] = {}
        for board in contents.board_set.boards:
            self._boards.setdefault(board.task.name, []).append(board)

    def blocks(self) -> dict[str, str]:
        """The text of each generated block, by its name. Its links start from docs/findings."""
        standings = self._contents.standings
        parts = {
            "headline": [to_markdown(headline_sheet(standings), titled=False)] if standings else [],
            "tasks": ["".join(map(self._task_link, self._boards))] if self._boards else [],
            "overall": [_table(standing_sheet(standing)) for standing in standings],
            ROBUSTNESS: [
                part
                for topic in self._topics(ROBUSTNESS)
                for part in (*map(_table, topic.sheets), *self._images(topic.plots, "../figures"))
            ],
            PAPERS: [to_markdown(sheet) for topic in self._topics(PAPERS) for sheet in topic.sheets],
        }
        return {name: "\n".join(found) or "None is published.\n" for name, found in parts.items()}

    def task_pages(self) -> dict[Path, str]:
        """The text of each task's page, by its path."""
        return {TASK_PAGES / f"{task}.md": "\n".join(self._task_page(task)) for task in self._boards}

    def _task_link(self, task: str) -> str:
        corpora = dict.fromkeys(f"`{board.dataset.name}`" for board in self._boards[task])
        return f"- [{get_task(task).title}]({TASK_PAGES.name}/{task}.md): {', '.join(corpora)}\n"

    def _task_page(self, name: str) -> Iterator[str]:
        task, boards = get_task(name), self._boards[name]
        yield f"{GENERATED}\n\n# {task.title}: the boards\n"
        yield f"{task.question} [Results](../results.md) has the standing, and says how to read a board.\n"
        if fair := [board for board in boards if not board.leaks]:
            yield "## Boards\n"
            yield from map(self._board, fair)
        for sheet in ablation_sheets(self._board_set.subset(boards)):
            yield "## Variants\n"
            yield "A variant is a method with other options, or with one part changed.\n"
            yield to_markdown(sheet, titled=False)
        for topic in self._contents.topics:
            if topic.task == name and topic.heading and topic.sheets:
                yield from self._section(topic)
        if leaking := [board for board in boards if board.leaks]:
            yield "## Boards that leak\n"
            yield "They count in no standing. They are here because the literature reports such splits.\n"
            yield from map(self._board, leaking)

    def _board(self, board: Board) -> str:
        """A board's ranked rows, and links to its figures and to its scores in detail."""
        slug = self._board_set.slug(board)
        details = [sheet for topic in self._contents.topics if topic.board == slug for sheet in topic.sheets]
        links = [
            _link("All metrics", f"../../leaderboard/tables/{slug}.csv"),
            *(
                _link(sheet.title.partition(":")[0], f"../../leaderboard/tables/{sheet.name}.csv")
                for sheet in details
            ),
            *(
                _link(plot.title, f"../../figures/{plot.name}.png")
                for plot in self._contents.board_plots[slug]
                if plot.name in self._figures
            ),
        ]
        table = _table(board_sheet(self._board_set, replace(board, rows=board.rivals)))
        return f"{table}\n{' · '.join(links)}\n"

    def _section(self, topic: Topic) -> Iterator[str]:
        yield f"## {topic.heading}\n"
        if topic.opening:
            yield f"{topic.opening}\n"
        yield from (to_markdown(sheet, titled=len(topic.sheets) > 1) for sheet in topic.sheets)
        yield from self._images(topic.plots, "../../figures")

    def _topics(self, name: str) -> list[Topic]:
        return [topic for topic in self._contents.topics if topic.name == name]

    def _images(self, plots: Iterable[Plot], folder: str) -> list[str]:
        drawn = (plot for plot in plots if plot.name in self._figures)
        return [f"!{_link(plot.title, f'{folder}/{plot.name}.png')}\n" for plot in drawn]


def _table(sheet: Sheet) -> str:
    """A sheet as Markdown, without the notes for every table that the page of results gives once."""
    notes = [note for note in sheet.notes if note not in (RANK_NOTE, OUTCOME_NOTE)]
    return to_markdown(replace(sheet, notes=notes))


def _link(text: str, target: str) -> str:
    return f"[{escaping.markdown(text)}]({target})"
