"""Stored runs from made-up scores: the real evaluation and store, with no method behind them."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import pandas as pd

from twinbench.core.contracts import DatasetCard
from twinbench.core.hashing import digest
from twinbench.core.options import option_text
from twinbench.core.table import Table
from twinbench.results.record import DatasetRecord, Environment, MethodRecord, Result
from twinbench.results.store import write_run
from twinbench.tasks import get_task
from twinbench.tasks.patterns.contract import PatternMethod
from twinbench.tasks.patterns.types import PatternCorpus, Question
from twinbench.tasks.tables.contract import TableMethod
from twinbench.tasks.tables.types import Pair, TableCorpus

HOSTILE = "=1+1 <script>alert(1)</script> $x^$ 5% & _a_ [b] {c}|#\\ 東京"
CORPUS_WORD = "Zanzibar"  # in every table and question, and nowhere else
_clock = count()


def table_corpus(groups=20, text="", grades=(1, 2)):
    tables, pairs = {}, []
    for group in range(groups):
        names = [f"table {group}/{place}" for place in range(7)]
        for name in names:
            tables[name] = Table.of([["Port", text], [CORPUS_WORD, name]], f"Cargo of {name} {text}")
        for name, grade in zip(names[1:], (0, 0, 0, *grades, grades[0]), strict=True):
            pairs.append(Pair(names[0], name, grade > 0, grade, f"group {group}", group % 5))
    return TableCorpus(tables, tuple(pairs))


def pattern_corpus(text=""):
    patterns = [("text", "none"), ("number", "COUNT"), ("number", "MAX")]
    questions = [
        Question(
            f"{part}-{n}", f"{CORPUS_WORD} {part} {n}? {text}", patterns[n % 3], f"{part}-{n // 4}", part
        )
        for part in ("train", "dev", "test")
        for n in range(48)
    ]
    return PatternCorpus(("type", "aggregator"), tuple(questions))


class _Unlearned(TableMethod):
    learns_from_labels = False


def _table_output(corpus, fold, skill, rng):
    items = np.r_[fold.train, fold.test]
    labels = np.array([corpus.pairs[item].label for item in items])
    scores = 0.45 + 0.1 * (skill * (labels - 0.5) + rng.normal(size=len(items)))
    roles = ["validation"] * len(fold.train) + ["test"] * len(fold.test)
    return pd.DataFrame({"role": roles, "item": items, "score": scores, "shuffled_score": scores + 0.01})


def _pattern_output(corpus, fold, skill, rng):
    items = np.r_[fold.validation, fold.test]
    known = {corpus.questions[item].pattern: item for item in fold.train}
    distances = rng.uniform(0, 2, len(items))
    lucky = rng.normal(skill, 1, len(items)) > distances
    patterns = [corpus.questions[item].pattern for item in items]
    nearest = np.where(
        lucky, [known.get(each, fold.train[0]) for each in patterns], rng.choice(fold.train, len(items))
    )
    vectors = [None] * len(items)
    for place in range(len(fold.validation), min(len(items), len(fold.validation) + 1500)):
        vectors[place] = np.array(list(random.Random(str(patterns[place])).randbytes(8))) / 40 + rng.normal(
            size=8
        )
    columns = {"item": items, "nearest_item": nearest, "distance": distances, "reachable": True}
    return pd.DataFrame(columns | {"vector": vectors})


_BY_TASK = {"tables": (_Unlearned, _table_output), "patterns": (PatternMethod, _pattern_output)}


class Maker:
    """Makes runs on one corpus. `skill` is how far a run's scores are from noise."""

    def __init__(self, out, corpus, name="ports", argument=None, synthetic=False):
        self.out, self.task, self.argument = out, get_task(corpus.task), argument or name
        self.corpus = self.task.canonical(corpus)
        card = DatasetCard(
            description="Made up.", source="A test", licence="MIT", labelled_by="A rule", synthetic=synthetic
        )
        audit = self.task.audit(self.corpus)
        self.dataset = DatasetRecord(name=name, fingerprint=self.corpus.fingerprint, card=card, audit=audit)

    def __call__(self, method, skill=2, split=None, seed=0, ms=1.0, contended=False, cpu="A", **changed):
        task, split = self.task, split or self.task.splits[0]
        kind, output = _BY_TASK[task.name]
        key = digest(self.dataset.fingerprint, self.dataset.name, method, split, seed, changed)
        rng = np.random.default_rng(int(key[:8], 16))
        folds = task.folds(self.corpus, split, kind, task.options())
        outputs = [(fold, output(self.corpus, fold, skill, rng)) for fold in folds]
        judged = task.evaluate(self.corpus, split, outputs, kind, task.options())
        metrics = pd.DataFrame([fold.metrics for fold in judged.folds]).mean().to_dict()
        settings = [
            word for name, value in changed.items() for word in ("--set", f"{name}={option_text(value)}")
        ]
        result = Result(
            id=key,
            created=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_clock)),
            task=task.name,
            method=MethodRecord(name=method, description="", config=changed, changed=changed, code="0"),
            dataset=self.dataset,
            split=split,
            folds_digest=digest([fold.test.tolist() for fold in folds])[:16],
            seed=seed,
            arguments=["run", "--method", method, "--dataset", self.argument, "--split", split, *settings],
            environment=Environment(
                twinbench="0", commit=None, python="3", libraries={}, system="Linux", processor=cpu,
                cores=2, memory_gb=8, device="cpu", threads=1,
            ),
            metrics=metrics | {task.latency_metric: ms, "fit_seconds": 1.0},
            latency_contended=contended,
            folds=judged.folds,
            groups=judged.groups,
            curves=judged.curves,
            details=judged.details,
            notes=judged.notes,
        )  # fmt: skip
        return write_run(self.out / key[:12], result, judged.predictions, judged.examples)
