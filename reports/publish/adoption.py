"""Takes a maintainer's results, or a user's submission, into the published records, and prunes those."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file
from twinbench.reports.publish.checks import (
    board_faults,
    is_built_in_method,
    is_publishable_corpus,
    one_per_board,
    own_faults,
)
from twinbench.reports.publish.records import for_publishing, record_name, record_text, row_identity
from twinbench.reports.publish.suite import SUITE, outside_suite
from twinbench.reports.published import (
    RECORDS,
    REPORTED,
    RERUN,
    SUBMITTED,
    published_runs,
    record_files,
    submitted_runs,
)
from twinbench.reports.published.card import CARD_FILE, card_text, read_card
from twinbench.reports.report import sound_runs
from twinbench.reports.tables.wording import slug
from twinbench.results.boards import shown_rows
from twinbench.results.store import StoredRun, read_runs
from twinbench.suites import load_suite


def adopt_results(results: Path, published: Path, replace: bool) -> tuple[list[StoredRun], list[str]]:
    """Publish a folder of results as made here. Returns the runs that were taken, and a line for each other.

    With `replace`, all other records of built-in methods go. Otherwise only those of the same rows do.
    A submitted method's results replace its self-reported rows.
    """
    runs, problems = read_runs(results)
    sound, damaged = sound_runs(run for run in runs if is_publishable_corpus(run.result))
    before = [] if replace else published_runs(folder=published)
    # A board that isn't published yet takes its corpus and its folds from its newest run.
    candidates = [run for run in before if not run.self_reported]
    newest_first = sorted(sound, key=lambda run: run.last_wanted, reverse=True)
    references = one_per_board(
        run.result for run in (*candidates, *newest_first) if not any(own_faults(run.result))
    )
    homes = _submissions_by_method(published)
    taken: dict[Path, StoredRun] = {}
    texts, rows = {}, set()
    for row in sorted(
        shown_rows(sound), key=lambda row: max(run.last_wanted for run in row.runs), reverse=True
    ):
        result = row.result
        faults = [
            fault
            for run in row.runs
            for fault in (*own_faults(run.result), *board_faults(run.result, references))
        ]
        home = None if is_built_in_method(result) else homes.get(result.method.name)
        if not is_built_in_method(result) and not home:
            faults.append("it isn't built in, and no submission has its card")
        if row_identity(result) in rows:
            faults.append("a later run has the same name")
        if faults:
            problems.append(f"{row.label} on {result.dataset.name}: {faults[0]}.")
            continue
        rows.add(row_identity(result))
        for run in row.runs:
            path = (home / RERUN if home else published / RECORDS) / record_name(run.result)
            taken[path] = run
            texts[path] = record_text(for_publishing(run.result, home.name if home else None))
    if not taken:
        cause = f" {problems[-1]}" if problems else ""
        raise UserError(
            f"{results} has no current results on real, built-in corpora.{cause} Run --suite full."
        )
    if replace:
        # The maintainers' old records aren't read, so that any which no longer open can still be replaced.
        before = [
            run for home in sorted((published / SUBMITTED).glob("[!.]*/")) for run in submitted_runs(home)
        ]
    superseded = [run.path for run in before if row_identity(run.result) in rows]
    _exchange([*superseded, *(record_files(published / RECORDS) if replace else ())], texts)
    return list(taken.values()), problems + damaged


def adopt_submission(submission: Path, published: Path) -> None:
    """Add what `twinbench submit` wrote, as self-reported. It replaces only a submission of the same name.

    Raises UserError, and changes nothing, if any record fails a check.
    """
    home = published / SUBMITTED / slug(submission.resolve().name)
    runs = [run for run in submitted_runs(submission) if run.self_reported]
    if not runs:
        raise UserError(f"{submission} has no records under {REPORTED}/. Make it with `twinbench submit`.")
    others = [run for run in published_runs(folder=published) if not run.path.is_relative_to(home)]
    references = one_per_board(run.result for run in others if not run.self_reported)
    rows, homes = {row_identity(run.result) for run in others}, _submissions_by_method(published)
    cards, texts = {}, {}
    for run in runs:
        result, method = run.result, run.result.method.name
        faults = [*own_faults(result), *board_faults(result, references)]
        if not run.card or run.card.blanks:
            lacking = ", ".join(run.card.blanks) if run.card else "an entry"
            faults.append(f"{CARD_FILE} lacks {lacking} for {method}")
        if result.source == "quoted":
            faults.append("only a corpus can bring quoted predictions")
        if row_identity(result) in rows:
            faults.append("that row is already published")
        if not is_built_in_method(result) and homes.get(method, home) != home:
            faults.append(f"the submission '{homes[method].name}' already has a method named {method}")
        if faults or not run.card:
            raise UserError(f"{run.path} can't be added: {faults[0]}. Nothing was changed.")
        origin = None if is_built_in_method(result) else home.name
        cards[method] = run.card
        texts[home / REPORTED / record_name(result)] = record_text(for_publishing(result, origin))
    # A new version of a submission may be other code, so its earlier reruns go too.
    earlier = [file for part in (REPORTED, RERUN) for file in record_files(home / part)]
    _exchange(earlier, texts | {home / CARD_FILE: card_text(cards)})


def prune(published: Path) -> list[Path]:
    """Delete the maintainers' records that the full suite doesn't make. Returns their paths."""
    paths = [run.path for run in outside_suite(published_runs(folder=published), load_suite(SUITE))]
    _exchange(paths, {})
    return paths


def _submissions_by_method(published: Path) -> dict[str, Path]:
    cards = sorted((published / SUBMITTED).glob(f"[!.]*/{CARD_FILE}"))
    return {method: card.parent for card in cards for method in read_card(card)}


def _exchange(old: Iterable[Path], new: Mapping[Path, str]) -> None:
    """Write the new files, and delete the old ones only once that has succeeded."""
    with ExitStack() as drafts:
        for path, text in new.items():
            drafts.enter_context(atomic_file(path)).write_text(text, encoding="utf-8", newline="\n")
    for path in set(old) - set(new):
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
