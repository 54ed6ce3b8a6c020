"""The files that publishing writes into the repository."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from shutil import copyfile

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file, atomic_folder
from twinbench.reports.published import published_runs
from twinbench.reports.site.contents import Contents, draw_all, gather
from twinbench.reports.site.page import render_page
from twinbench.reports.site.vetting import sound_runs
from twinbench.reports.tables.boards import board_sheet
from twinbench.reports.tables.catalogue import is_built_in
from twinbench.reports.tables.formats import to_markdown
from twinbench.reports.tables.headline import headline_sheets
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.wording import slug
from twinbench.results.record import Result
from twinbench.results.store import StoredRun, read_runs

RECORDS, FIGURES, PAGE = Path("reports/published/records"), Path("docs/figures"), Path("docs/leaderboard/index.html")
BLOCKS = {
    Path("docs/findings/results.md"): ("boards", "paper-tables", "leakage", "shuffle", "breakdown"),
    Path("README.md"): ("headline",),
}


def require_repository(root: Path) -> None:
    if not (root / RECORDS.parent / "__init__.py").is_file():
        raise UserError("This isn't the root of twinbench's repository. Run the command from there.")
    for file, names in BLOCKS.items():
        _filled(root / file, dict.fromkeys(names, ""))


def adopt(results: Path, root: Path) -> list[str]:
    """Replace the published records and figures. Returns a line for each damaged result."""
    runs, unreadable = read_runs(results)
    sound, damaged = sound_runs(run for run in runs if _publishable(run.result))
    if not sound:
        raise UserError(f"{results} has no sound results on real, built-in corpora. Run --suite full first.")
    contents = gather(sound)
    with tempfile.TemporaryDirectory() as scratch, atomic_folder(root / RECORDS) as draft:
        drawn = draw_all((plot for plot in contents.plots if not plot.quotes_corpus), Path(scratch), ["png"])
        for board in contents.catalogue.boards:
            for result in (run.result for row in board.rows for run in row.runs):
                name = f"{contents.catalogue.slug(board)}-{slug(result.method.label)}-seed{result.seed}.json"
                if (draft / name).exists():
                    raise UserError(
                        f"{results} has two runs for {name}, since a default changed. Remove the older."
                    )
                (draft / name).write_text(result.model_dump_json() + "\n", encoding="utf-8")
        _remove_figures_of_old_records(root)
        for name in drawn:
            with atomic_file(root / FIGURES / f"{name}.png") as figure:
                copyfile(Path(scratch, f"{name}.png"), figure)
    return unreadable + damaged


def stale_files(root: Path, runs: Sequence[StoredRun]) -> dict[Path, str]:
    """The generated files that differ from what the records give, each with its right text."""
    sound, damaged = sound_runs(runs)
    if damaged:
        raise UserError(damaged[0])
    contents = gather(sound)
    figures = {file.stem for file in (root / FIGURES).glob("*.png")}
    texts = {root / PAGE: render_page(contents, f"../{FIGURES.name}", figures)}
    blocks = _blocks(contents)
    for file, names in BLOCKS.items():
        texts[root / file] = _filled(root / file, {name: blocks[name] for name in names})
    return {
        path: text
        for path, text in texts.items()
        if not path.is_file() or path.read_text(encoding="utf-8") != text
    }


def write(texts: Mapping[Path, str]) -> list[Path]:
    for path, text in texts.items():
        with atomic_file(path) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    return list(texts)


def _publishable(result: Result) -> bool:
    dataset = result.dataset
    return is_built_in(result) and not dataset.card.synthetic and not dataset.name.endswith("-dev")


def _remove_figures_of_old_records(root: Path) -> None:
    """Only those: the docs keep other pictures in the same folder."""
    try:
        old = sound_runs(published_runs(root / RECORDS))[0]
    except UserError:
        return  # Unreadable records are about to be replaced, and must not stand in the way of that.
    for plot in gather(old).plots:
        (root / FIGURES / f"{plot.name}.png").unlink(missing_ok=True)


def _blocks(contents: Contents) -> dict[str, str]:
    def joined(sheets: Sequence[Sheet], titled: bool) -> str:
        return "\n".join(to_markdown(sheet, titled) for sheet in sheets) or "No published results yet.\n"

    boards = [board_sheet(contents.catalogue, board) for board in contents.catalogue.boards]
    # A topic with only one sheet gets its heading from the page.
    blocks = {
        topic: joined(sheets, titled=topic not in ("leakage", "shuffle"))
        for topic, sheets in {"boards": boards, **contents.sheets}.items()
    }
    return blocks | {"headline": joined(headline_sheets(contents.catalogue), titled=False)}


def _filled(file: Path, blocks: Mapping[str, str]) -> str:
    text = file.read_text(encoding="utf-8") if file.is_file() else ""
    for name, block in blocks.items():
        start, end = f"<!-- generated:{name} -->", "<!-- /generated -->"
        # Never across another block's start, or a forgotten end would swallow the prose between them.
        match = re.search(f"{start}(?:(?!<!-- generated:).)*?{end}", text, re.DOTALL)
        if not match or text.count(start) > 1:
            raise UserError(f"{file} must have the line {start} once, and {end} after it. Add them.")
        text = f"{text[: match.start()]}{start}\n\n{block}\n{end}{text[match.end() :]}"
    return text
