"""The maintainers' command: it publishes records, and generates the page and the docs' tables."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.problems import one_line
from twinbench.core.wording import counted
from twinbench.reports.publish import adoption, checks, generated
from twinbench.reports.published import published_runs
from twinbench.reports.published.card import CARD_FILE
from twinbench.reports.site.contents import gather
from twinbench.results.store import StoredRun

PROGRAM = "python -m twinbench.reports.publish"
MOST_FAULTS_SHOWN = 30


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status: 1 if a check fails, and 2 for a user's mistake."""
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Generate the published page and the docs' tables. Run it at the repository's root.",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--from",
        dest="results",
        metavar="DIR",
        type=Path,
        help="first replace the records with these results",
    )
    mode.add_argument(
        "--add",
        metavar="DIR",
        type=Path,
        help="first add a submission or results, and keep the other records",
    )
    mode.add_argument(
        "--check", action="store_true", help="write nothing; fail if a record or a file is stale"
    )
    parser.add_argument(
        "--corpora", action="store_true", help="with --check: also load the corpora, and check the folds"
    )
    parser.add_argument(
        "--redraw",
        action="store_true",
        help="draw every figure again; with --add, also Venn diagrams and t-SNE",
    )
    parser.add_argument(
        "--prune", action="store_true", help="also delete the records that the full suite no longer makes"
    )
    options = parser.parse_args(arguments)
    if options.check and (options.prune or options.redraw):
        parser.error("--check writes nothing, so it can't go with --prune or --redraw")
    if options.corpora and not options.check:
        parser.error("--corpora goes with --check")
    root = Path()
    try:
        generated.require_repository(root)
        if options.check:
            return _check(root, options.corpora)
        source, fresh = options.results or options.add, list[StoredRun]()
        if options.add and (options.add / CARD_FILE).exists():
            adoption.adopt_submission(options.add, root / generated.PUBLISHED)
        elif source:
            fresh, problems = adoption.adopt_results(
                source, root / generated.PUBLISHED, bool(options.results)
            )
            _complain([f"Passed over: {problem}" for problem in problems])
            print(f"Published {counted(len(fresh), 'record')}.")
        if options.prune:
            deleted = adoption.prune(root / generated.PUBLISHED)
            print(*deleted, f"Deleted {counted(len(deleted), 'record')}.", sep="\n")
        _generate(root, fresh, options.redraw or bool(options.results))
    except UserError as error:
        _complain([str(error)])
        return 2
    return 0


def _generate(root: Path, fresh: Sequence[StoredRun], redraw: bool) -> None:
    contents = gather(published_runs(folder=root / generated.PUBLISHED))
    generated.draw_figures(root, contents, fresh, redraw)
    stale = generated.stale_texts(root, contents)
    generated.write_texts(stale)
    print(f"Brought {counted(len(stale), 'file')} up to date. The page is {generated.PAGE}")
    if absent := [
        e for e in generated.shown_in_docs(root) if not (root / generated.FIGURES / f"{e}.png").exists()
    ]:
        _complain([f"The docs show figures that these results don't give: {', '.join(sorted(absent))}."])


def _check(root: Path, corpora: bool) -> int:
    runs = published_runs(folder=root / generated.PUBLISHED)
    faults = [*checks.published_faults(runs), *(checks.corpus_faults(runs) if corpora else ())]
    lines = faults[:MOST_FAULTS_SHOWN]
    if faults:
        cure = f"Run them again, then: {PROGRAM} --add DIR --prune"
        lines.append(f"The records have {counted(len(faults), 'fault')}. {cure}")
    contents = gather(runs)
    if stale := [*generated.stale_texts(root, contents), *generated.stale_figures(root, contents)]:
        more = ", and more" * bool(stale[MOST_FAULTS_SHOWN:])
        lines.append(f"Stale: {', '.join(map(str, stale[:MOST_FAULTS_SHOWN]))}{more}. Run: {PROGRAM}")
    _complain(lines)
    return 1 if lines else 0


def _complain(lines: Sequence[str]) -> None:
    for line in lines:
        print(one_line(line), file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
