"""Tiny corpora and methods for testing the core."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from twinbench.core.contracts import Config, Dataset, DatasetCard
from twinbench.core.table import Table
from twinbench.running.request import Request
from twinbench.running.runner import run_requests
from twinbench.running.settings import Settings
from twinbench.tasks.tables.contract import TableEmbedder, TableMethod
from twinbench.tasks.tables.types import Pair, TableCorpus


def random_corpus(seed=0, groups=12, hubs=3):
    """Each group has a query and candidates of its own; hubs recur, also as copies under other ids."""
    generator = random.Random(seed)
    tables, pairs = {}, []
    for group in range(groups):
        words = [f"topic{group}word{n}" for n in range(4)]

        def add(name, vocabulary):
            rows = [[generator.choice(vocabulary) for _ in range(3)] for _ in range(3)]
            tables[name] = Table.of(rows, f"{name} {generator.choice(vocabulary)}")
            return name

        query = add(f"q{group}", words)
        for n in range(generator.randint(3, 5)):
            pairs.append(
                Pair(query, add(f"s{group}-{n}", [*words, "x", "y"]), True, 1 + n % 2, f"g{group}", group % 5)
            )
            pairs.append(
                Pair(query, add(f"d{group}-{n}", [words[0], "x", "y"]), False, 0, f"g{group}", group % 5)
            )
        if hubs:
            tables[f"hub-in-{group}"] = Table.of([["hub", str(group % hubs)]])
            pairs.append(Pair(query, f"hub-in-{group}", False, 0, f"g{group}", group % 5))
    return TableCorpus(tables, tuple(pairs))


class InMemory(Dataset):
    card = DatasetCard(
        description="Made up.", source="a test", licence="none", labelled_by="rule", synthetic=True
    )

    def __init__(self, corpus):
        self.corpus = corpus

    def load(self):
        return self.corpus


class OverlapConfig(Config):
    bonus: float = 0


class Overlap(TableMethod):
    """Shared cells. It notes each fit in the file that TOY_FITS names."""

    config: OverlapConfig

    @classmethod
    def inputs(cls, config):
        return {}

    def fit(self, train, validation):
        self.offset = float(train.labels.mean()) + random.Random(self.context.seed).random() / 100
        if log := os.environ.get("TOY_FITS"):
            with Path(log).open("a") as file:
                file.write(f"{os.getpid()}\n")
            time.sleep(float(os.environ.get("TOY_SECONDS", 0)))

    def score(self, pairs):
        cells = [[{cell for row in table.rows for cell in row} for table in pair] for pair in pairs]
        return [len(a & b) / len(a | b) + self.offset + self.config.bonus for a, b in cells]


class Letters(TableEmbedder):
    learns_from_labels = False
    metric = "euclidean"

    def embed(self, tables):
        texts = [" ".join([table.caption, *(cell for row in table.rows for cell in row)]) for table in tables]
        return np.array(
            [
                [text.count(letter) / 100 for letter in "abcdefghijklmnopqrstuvwxyz0123456789"]
                for text in texts
            ]
        )


def run_untracked(out, method, dataset, settings=None, **request):
    """One run, without the seconds that MLflow takes."""
    [outcome] = run_requests(
        [Request(method, dataset, **request)], out, settings or Settings(jobs=1), lambda run: None
    )
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def write_folder(folder, corpus):
    """As a user's dataset."""
    folder.mkdir(parents=True)
    lines = [
        json.dumps({"id": name, "caption": t.caption, "rows": t.rows}) for name, t in corpus.tables.items()
    ]
    (folder / "tables.jsonl").write_text("\n".join(lines))
    rows = [f"{pair.query},{pair.candidate},{int(pair.label)},{pair.group}" for pair in corpus.pairs]
    (folder / "pairs.csv").write_text("\n".join(["query,candidate,label,group", *rows]))
    return folder


def start(*arguments, env=None, **options):
    """The command line, in a process of its own."""
    command = [sys.executable, "-P", "-m", "twinbench", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | (env or {}), **pipes, **options)


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
