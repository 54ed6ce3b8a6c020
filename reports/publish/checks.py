"""What a record must satisfy in order to be published. Each function gives a line for each fault."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from twinbench.core import registry
from twinbench.core.perturbations import split_name
from twinbench.datasets import ENTRIES
from twinbench.reports.published import PublishedRun
from twinbench.reports.tables.board_set import dataset_argument
from twinbench.results.record import Result
from twinbench.results.store import StoredRun
from twinbench.tasks import get_task

TOLERANCE = 1e-4  # counts are stored to six decimals


def is_publishable_corpus(result: Result) -> bool:
    """Whether its corpus is real, built in and not for development. A folder of that name isn't."""
    name, card = result.dataset.name, result.dataset.card
    source, _ = split_name(name)
    built_in = dataset_argument(result) == name and any(entry.name == source for entry in ENTRIES)
    return built_in and not (card.synthetic or result.is_development or source.endswith("-dev"))


def is_built_in_method(result: Result) -> bool:
    """Whether twinbench ships the method, or a corpus ships its predictions."""
    entry = registry.methods().entries.get(result.method.name)
    return result.source == "quoted" or bool(entry and entry.task != registry.PLUG_IN)


def own_faults(result: Result) -> Iterator[str]:
    """The faults that a record shows by itself, in its corpus, protocol, version and metrics."""
    task, method = get_task(result.task), result.method
    if not is_publishable_corpus(result):
        yield "it isn't on a real, built-in corpus"
    if result.protocol != task.protocol:
        yield f"it follows protocol {result.protocol}, and the task is at {task.protocol}"
    if result.source == "run" and is_built_in_method(result):
        version = task.version_of(registry.methods().load(method.name))
        if method.version != version:
            yield f"it is of version {method.version} of {method.name}, which is at {version}"
    if method.swept:
        yield "it is a point of a sweep, and so was tuned on test data"
    for name, counted in _metrics_by_counts(result).items():
        stated = result.metrics.get(name)
        if stated is not None and not abs(stated - counted) <= TOLERANCE:
            yield f"its {name} is {stated:.4f}, but its counts give {counted:.4f}"
    for name, stated in result.metrics.items():
        by_fold = [fold.metrics[name] for fold in result.folds if name in fold.metrics]
        if stated < 0 or (not task.metric(name).is_cost and stated > 1 + TOLERANCE):
            yield f"its {name} is {stated:g}, which is out of range"
        elif not task.metric(name).is_cost and not (by_fold and abs(np.mean(by_fold) - stated) <= TOLERANCE):
            yield f"its {name} isn't the mean of its folds'"


def one_per_board(results: Iterable[Result]) -> list[Result]:
    """The first record of each corpus and split, which is all that `board_faults` needs."""
    firsts: dict[tuple[str, str], Result] = {}
    for result in results:
        firsts.setdefault((result.dataset.name, result.split), result)
    return list(firsts.values())


def board_faults(result: Result, references: Sequence[Result]) -> Iterator[str]:
    """Check that a record is on one of the boards of `references`, and tests the same groups."""
    same_corpus = [each for each in references if each.dataset.name == result.dataset.name]
    reference = next((each for each in same_corpus if each.split == result.split), None)
    if same_corpus and same_corpus[0].dataset.fingerprint != result.dataset.fingerprint:
        wanted = same_corpus[0].dataset.fingerprint
        yield f"its corpus has the fingerprint {result.dataset.fingerprint}, and the published one {wanted}"
    elif reference is None:
        yield f"no board of {result.dataset.name} with the {result.split} split is published"
    elif result.protocol == reference.protocol and _tested(result) != _tested(reference):
        yield "its folds aren't those of the published board"
    if result.dataset.perturbation:
        yield from _pairing_faults(result, references)


def _pairing_faults(result: Result, references: Iterable[Result]) -> Iterator[str]:
    """A drop is paired only with an unchanged board of the same items, folds and groups."""
    name, _ = split_name(result.dataset.name)
    base = next(
        (each for each in references if (each.dataset.name, each.split) == (name, result.split)), None
    )
    if base is None:
        yield f"no unchanged board of {name} with the {result.split} split is published"
    elif base.dataset.fingerprint != result.dataset.base_fingerprint or _tested(base) != _tested(result):
        yield f"its items aren't those of the published board of {name}"


def published_faults(runs: Sequence[PublishedRun]) -> list[str]:
    """The faults of all the published records together: a line for each, with the files that have it."""
    references = one_per_board(run.result for run in runs if not run.self_reported)
    files_by_fault = defaultdict(list)
    for run in runs:
        faults = [*own_faults(run.result), *board_faults(run.result, references)]
        if run.card and run.card.blanks:
            faults.append(f"its card lacks {', '.join(run.card.blanks)}")
        if not run.card and (run.self_reported or not is_built_in_method(run.result)):
            faults.append(f"{run.result.method.name} isn't built in, and no card describes it")
        for fault in faults:
            files_by_fault[fault].append(run.path)
    return [
        f"{first} and {len(others):,} more: {fault}" if others else f"{first}: {fault}"
        for fault, (first, *others) in files_by_fault.items()
    ]


def corpus_faults(runs: Sequence[StoredRun]) -> Iterator[str]:
    """Load the corpora, and check each board's fingerprint and folds against them."""
    from twinbench.running.corpora import load_dataset
    from twinbench.running.judging import folds_digest

    for name in sorted({run.result.dataset.name for run in runs}):
        loaded = load_dataset(name)
        task, fingerprint = loaded.task, loaded.corpus.fingerprint
        for split, run in {run.result.split: run for run in runs if run.result.dataset.name == name}.items():
            folds = task.folds(loaded.corpus, split, task.exchange.stand_in, task.options())
            if run.result.dataset.fingerprint != fingerprint:
                yield f"{run.path}: {name} now has the fingerprint {fingerprint}"
            elif run.result.folds_digest != folds_digest(loaded, folds):
                yield f"{run.path}: the {split} split of {name} now has other folds"


def _metrics_by_counts(result: Result) -> dict[str, float]:
    """Each metric that its counts give, as a mean over the folds that have it."""
    folds, from_counts = np.array(result.groups.fold), get_task(result.task).metrics_from_counts
    sums = {
        name: np.bincount(folds, counts)[np.unique(folds)] for name, counts in result.groups.counts.items()
    }
    return {
        name: float(np.nan if np.isnan(by_fold).all() else np.nanmean(by_fold))
        for name, by_fold in from_counts(sums).items()
    }


def _tested(result: Result) -> tuple[object, ...]:
    sizes = [fold.sizes.get("test") for fold in result.folds]
    return result.task, result.folds_digest, result.groups.fold, result.groups.group, sizes
