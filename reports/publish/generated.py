"""The page, figures and tables that the repository holds, generated from the published records."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file
from twinbench.reports.figures.plot import Plot
from twinbench.reports.own_files import own_files, read_manifest
from twinbench.reports.publish.findings import GENERATED, TASK_PAGES, Findings
from twinbench.reports.site.contents import Contents, gather
from twinbench.reports.site.files import figure_files, sheet_files
from twinbench.reports.site.page import render_page
from twinbench.reports.tables.shipped import shipped_texts
from twinbench.reports.tasks.view import PAPERS, ROBUSTNESS
from twinbench.results.store import StoredRun

PUBLISHED = Path("reports/published")
FIGURES, PAGE = Path("docs/figures"), Path("docs/leaderboard/index.html")
# The pages that are written by hand, with the generated blocks in each.
BLOCKS = {
    Path("README.md"): ("headline",),
    Path("docs/findings/results.md"): ("tasks", "overall", ROBUSTNESS),
    Path("docs/findings/beside-the-papers.md"): (PAPERS,),
}
_GENERATED_BLOCK = re.compile(r"<!-- generated:.*?<!-- /generated -->", re.DOTALL)


def require_repository(root: Path) -> None:
    """Raise UserError unless every generated block has its markers."""
    if not (root / PUBLISHED / "__init__.py").is_file():
        raise UserError("This isn't the root of twinbench's repository. Run the command from there.")
    for file, names in BLOCKS.items():
        _filled(root / file, dict.fromkeys(names, ""))


def shown_in_docs(root: Path) -> set[str]:
    """The names of the figures that the README and the manual show, outside what is generated."""
    pages = {root / "README.md", *(root / "docs").rglob("*.md")} - set(_task_pages(root))
    texts = (_GENERATED_BLOCK.sub("", page.read_text(encoding="utf-8")) for page in pages)
    link = re.compile(rf"\]\([./a-z]*{FIGURES.name}/([a-z0-9-]+)\.png\)")
    return {name for text in texts for name in link.findall(text)}


def stale_figures(root: Path, contents: Contents) -> list[Path]:
    """The figures that aren't there, or that were drawn from other records."""
    manifest = read_manifest(root / FIGURES)
    made = manifest.made if manifest else {}
    return [
        root / FIGURES / f"{plot.name}.png"
        for plot in _wanted(root, contents)
        if not plot.reads_files
        if plot.name not in made
        or made[plot.name].key != plot.key
        or not all((root / FIGURES / name).is_file() for name in made[plot.name].names)
    ]


def draw_figures(
    root: Path, contents: Contents, fresh: Sequence[StoredRun] = (), again: bool = False
) -> None:
    """Draw the stale figures, or all of them `again`, and delete those of ours that nothing shows.

    A figure that needs predictions or examples can be drawn only from `fresh` runs. Those may lack the
    methods that it shows, so one that is there already is drawn anew only `again`.
    """
    unperturbed = [run for run in fresh if not run.result.dataset.perturbation]
    from_files = {plot.name: plot for plot in gather(unperturbed).plots if plot.reads_files}
    with own_files(root / FIGURES) as files:
        for plot in _wanted(root, contents):
            source: Plot | None = plot
            if plot.reads_files:
                is_there = (root / FIGURES / f"{plot.name}.png").is_file()
                source = None if is_there and not again else from_files.get(plot.name)
            if source:
                files.make(plot.name, source.key, partial(figure_files, source), again)
            else:
                files.keep(plot.name)


def stale_texts(root: Path, contents: Contents) -> dict[Path, str | None]:
    """The files that differ from what the records give: each with its text, or None if it must go."""
    site = (root / PAGE).parent
    figures = {
        plot.name for plot in _wanted(root, contents) if (root / FIGURES / f"{plot.name}.png").is_file()
    }
    texts: dict[Path, str | None] = dict.fromkeys([*_linked_tables(root / PAGE), *_task_pages(root)])
    texts[root / PAGE] = render_page(contents, f"../{FIGURES.name}", figures, repository=root)
    texts |= {site / name: text for name, text in sheet_files(contents, ("csv", "tex")).items()}
    texts |= shipped_texts([*contents.board_set.boards, *contents.standings], root / PUBLISHED)
    findings = Findings(contents, figures)
    texts |= {root / page: text for page, text in findings.task_pages().items()}
    blocks = findings.blocks()
    for file, names in BLOCKS.items():
        texts[root / file] = _filled(root / file, {name: blocks[name] for name in names})
    return {path: text for path, text in texts.items() if text != _text_of(path)}


def write_texts(texts: Mapping[Path, str | None]) -> None:
    """Apply what stale_texts() found."""
    for path, text in texts.items():
        if text is None:
            path.unlink()
        else:
            with atomic_file(path) as draft:
                draft.write_text(text, encoding="utf-8", newline="\n")


def _text_of(path: Path) -> str | None:
    return path.read_text(encoding="utf-8") if path.is_file() else None


def _task_pages(root: Path) -> list[Path]:
    """The pages of the tasks that were generated, and so may be replaced or deleted."""
    pages = (root / TASK_PAGES).glob("*.md")
    return [page for page in pages if page.read_text(encoding="utf-8").startswith(GENERATED)]


def _linked_tables(page: Path) -> list[Path]:
    return [
        page.parent / name for name in re.findall(r'href="(tables/[a-z0-9-]+\.\w+)"', _text_of(page) or "")
    ]


def _wanted(root: Path, contents: Contents) -> list[Plot]:
    """The main figures of the boards that don't leak, the topics' figures, and any that the docs show."""
    in_docs, board_set = shown_in_docs(root), contents.board_set
    fair = [contents.board_plots[board_set.slug(board)] for board in board_set.boards if not board.leaks]
    groups = [*fair, *(topic.plots for topic in contents.topics)]
    on_page = {plot.name for plots in groups for plot in plots if not (plot.minor or plot.reads_files)}
    return [plot for plot in contents.plots if plot.name in on_page | in_docs and not plot.quotes_corpus]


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
