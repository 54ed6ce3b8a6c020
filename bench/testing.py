"""The contract test that every method must pass, for plug-in authors too.

from twinbench.testing import check_method

def test_my_method():
    check_method(MyMethod, epochs=1)
"""

import copy
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from twinbench.core.contracts import Context, Method
from twinbench.core.options import require_known
from twinbench.core.registry import MethodReference, find_method
from twinbench.core.state import read_state, write_state
from twinbench.core.table import Table
from twinbench.running.corpora import load_dataset
from twinbench.running.machine import repeatable
from twinbench.running.plan import Plan, Request
from twinbench.running.requests import option_names
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod, Pool
from twinbench.tasks.patterns.task import checked_matches
from twinbench.tasks.tables.contract import TableEmbedder, TableMethod
from twinbench.tasks.tables.task import checked_scores

TOLERANCE = 1e-4

AWKWARD_TABLES = [
    Table.of([["city", "population"]], "Only a header"),
    Table.of([["7"]], "A single cell"),
    Table.of([[""]]),
    Table.of([["river", "length"], ["Danube", "2850"]]),
    Table.of([["都市", "население"], ["東京", "١٤٠٠٠٠٠٠"], ["Αθήνα", "🙂"]], "人口 जनसंख्या"),
    Table.of([["step", "value"], *([str(step), f"{step / 7:.2f}"] for step in range(10_000))], "Long"),
]
AWKWARD_QUESTIONS = ["", "   ", "zxqv wqpl kjhg", "東京の人口は?", "how many " * 20_000]


class ContractViolation(AssertionError):
    pass


def check_method(method: MethodReference, **options: object) -> None:
    """Fit it on a synthetic corpus, and raise ContractViolation where it breaks a promise."""
    found = find_method(method)
    require_known(options, option_names(found), found.name)
    dataset_name, check = _CHECKS[found.cls.task]
    plan = Plan(found, load_dataset(dataset_name), Request(method, dataset_name, options=options))
    corpus, fold, prepared = plan.dataset.corpus, plan.folds[0], plan.prepared_method()

    def fitted(instance: Method) -> Method:
        with repeatable(plan.seed, 1):
            plan.task.fit(instance, corpus, fold)
        return instance

    first = fitted(copy.deepcopy(prepared))
    uncached = copy.copy(first)
    uncached.context = replace(first.context, use_cache=False)
    twins = {
        "is fitted again with the same seed, as on a worker": fitted(
            cloudpickle.loads(cloudpickle.dumps(prepared))
        ),
        "is saved and loaded": _reloaded(first),
        "may use no cache": uncached,
    }
    check(
        first,
        twins,
        plan.task.workload(first, corpus, fold)[1][:12],
        plan.task.known_items(corpus, fold),
        prepared,
    )


def _reloaded(method: Method) -> Method:
    with tempfile.TemporaryDirectory() as folder:
        write_state(method.state(), Path(folder))
        loaded = type(method)(method.config, Context())
        loaded.restore(read_state(Path(folder)))
    return loaded


def _require_same(first: Any, second: Any, when: str) -> None:
    if not np.allclose(first, second, rtol=0, atol=TOLERANCE):
        raise ContractViolation(f"The method's answers change when {when}.")


def _check_tables(method: TableMethod, twins: dict[str, TableMethod], usual: list[Any], *_: Any) -> None:
    pairs = usual + [(table, other) for table in AWKWARD_TABLES for other in (table, usual[0][0])]
    scores = checked_scores(method, pairs)
    _require_same(scores, method.score([(b, a) for a, b in pairs]), "the two tables swap sides")
    _require_same(scores, [method.score([pair])[0] for pair in pairs], "a pair is scored alone")
    for when, twin in twins.items():
        _require_same(scores, twin.score(pairs), f"it {when}")
    if isinstance(method, TableEmbedder):
        left, right = (np.asarray(method.embed(side)) for side in zip(*pairs, strict=True))
        _require_same(scores, method.compare(left, right), "they are worked out from its vectors")


def _check_patterns(
    method: PatternMethod,
    twins: dict[str, PatternMethod],
    usual: list[str],
    known: list[Any],
    prepared: PatternMethod,
) -> None:
    texts = usual + AWKWARD_QUESTIONS

    def answers(asked: PatternMethod, batch: list[str], pool: int = len(known)) -> Any:
        matches = checked_matches(asked, batch, pool)
        return np.column_stack([matches.nearest, matches.distance])

    expected = answers(method, texts)
    _require_same(
        expected, np.vstack([answers(method, [text]) for text in texts]), "a question is asked alone"
    )
    for when, twin in twins.items():
        _require_same(expected, answers(twin, texts), f"it {when}")
    for (nearest, _), searched in zip(expected, method.candidates(texts) or (), strict=False):
        if nearest != NO_MATCH and nearest not in searched:
            raise ContractViolation("A match isn't among the method's own candidates().")
    for size in (1, 3):
        small = copy.deepcopy(prepared)
        small.fit(Pool(known[:size]))
        answers(small, texts, size)


_CHECKS: dict[str, tuple[str, Callable[..., None]]] = {
    "tables": ("demo", _check_tables),
    "patterns": ("demo-patterns", _check_patterns),
}
