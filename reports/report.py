"""The whole report: a page, figures, tables and TREC files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_folder
from twinbench.reports.figures.venn import PAPERS_METHODS
from twinbench.reports.site.contents import Contents, draw_all, gather
from twinbench.reports.site.page import GENERATOR, Attachments, render_page
from twinbench.reports.site.vetting import sound_runs
from twinbench.reports.tables.boards import board_sheet
from twinbench.reports.tables.catalogue import Missing
from twinbench.reports.tables.formats import BY_EXTENSION
from twinbench.reports.tasks.trec import write_trec
from twinbench.results.store import StoredRun

INDEX_FILE = "index.html"


@dataclass(frozen=True)
class Report:
    index: Path
    missing: list[Missing]  # what was left out, each with the command that would supply it
    problems: list[str]  # the results that were passed over


def write_report(
    runs: Iterable[StoredRun],
    folder: Path,
    problems: Sequence[str] = (),
    venn: Sequence[str] = PAPERS_METHODS,
) -> Report:
    """Replace `folder`. `problems` names the results that were already found unreadable."""
    if len(venn) not in (2, 3) or len(set(venn)) < len(venn):
        raise UserError(f"A Venn diagram takes two or three different methods, not '{','.join(venn)}'.")
    _require_replaceable(folder)
    sound, damaged = sound_runs(runs)
    passed_over = [*problems, *damaged]
    out = next((run.path.parent for run in sound if not run.published), folder.parent)
    contents = gather(sound, venn, out)
    catalogue = contents.catalogue
    with atomic_folder(folder) as draft:
        figures = draw_all(contents.plots, draft / "figures", ("png", "pdf"))
        _write_sheets(contents, draft / "tables")
        trec = {
            catalogue.slug(board): [
                file.name for file in write_trec(board, draft / "trec" / catalogue.slug(board))
            ]
            for board in catalogue.boards
        }
        page = render_page(contents, "figures", figures, Attachments(trec, catalogue.missing, passed_over))
        (draft / INDEX_FILE).write_text(page, encoding="utf-8", errors="replace")
    return Report(folder / INDEX_FILE, catalogue.missing, passed_over)


def _require_replaceable(folder: Path) -> None:
    index = folder / INDEX_FILE
    if not folder.exists() or (index.is_file() and GENERATOR.encode() in index.read_bytes()):
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise UserError(f"{folder} isn't a twinbench report, and writing one would replace it. Move it away.")


def _write_sheets(contents: Contents, folder: Path) -> None:
    folder.mkdir()
    boards = [board_sheet(contents.catalogue, board) for board in contents.catalogue.boards]
    for sheets in (boards, *contents.sheets.values()):
        for sheet in sheets:
            for extension, render in BY_EXTENSION.items():
                (folder / f"{sheet.name}.{extension}").write_text(render(sheet), encoding="utf-8")
