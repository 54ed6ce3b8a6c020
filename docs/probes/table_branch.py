"""What TabSim's table branch, φ(t), does inside the whole network, for four forms of its last MLP.

    python docs/probes/table_branch.py [DATASET [SPLIT]]

Each form is trained with captions on every fold, at seed 0. The figures are means over the test folds.
"""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score
from torch import nn

from twinbench import LabelledPairs
from twinbench.core.contracts import Context
from twinbench.methods.tables.tabsim import TabSim
from twinbench.methods.tables.tabsim.config import TabSimConfig
from twinbench.methods.tables.tabsim.network.sizes import WIDTH
from twinbench.running.corpora import load_dataset
from twinbench.running.machine import repeatable
from twinbench.tasks.tables import metrics
from twinbench.tasks.tables.task import TableOptions


class Unnormalised(nn.Module):
    def forward(self, rows, counts):
        return rows


def with_dropout(mlp):
    dropout = nn.Dropout(0.1)
    mlp.register_forward_hook(lambda module, _, output: dropout.train(module.training)(output))


class AuthorsCode(TabSim):
    """no normalisation, dropout (the authors' code)"""

    def tabular(self):
        module = super().tabular()
        module.table_mlp.norm = Unnormalised()
        with_dropout(module.table_mlp)
        return module


class UnitScale(TabSim):
    """normalised from γ = 1 (the paper, with Keras's default)"""

    def tabular(self):
        module = super().tabular()
        nn.init.ones_(module.table_mlp.norm.weight)
        return module


class Dropout(TabSim):
    """normalised from γ = 0.1, dropout"""

    def tabular(self):
        module = super().tabular()
        with_dropout(module.table_mlp)
        return module


class BuiltIn(TabSim):
    """normalised from γ = 0.1 (`tabsim`)"""


def measure(form, dataset, fold):
    """The columns of the printed table, for one fold."""
    corpus, method = dataset.corpus, form.create(TabSimConfig(), Context())
    with repeatable(0, 1):
        dataset.task.fit(method, corpus, fold)
    pairs = [corpus.pairs[item] for item in fold.test]
    test = LabelledPairs(
        [(corpus.tables[pair.query], corpus.tables[pair.candidate]) for pair in pairs],
        np.array([pair.label for pair in pairs]),
    )
    left, right = (method.embed(side) for side in zip(*test.pairs, strict=True))
    parts = np.s_[:, WIDTH:], np.s_[:, :WIDTH], np.s_[:, :]  # φ(t), φ(c), and both
    aucs = [roc_auc_score(test.labels, method.compare(left[part], right[part])) for part in parts]
    predicted = method.compare(left, right) > form.fixed_threshold
    outcomes = metrics.outcomes(test.labels, predicted) | metrics.outcomes(test.labels, predicted, "fixed_")
    fixed_f1 = metrics.from_counts({name: each.sum() for name, each in outcomes.items()})["fixed_f1"]
    active = method.embed(test.tables)[:, WIDTH:] > 0
    return [active.any(axis=0).sum(), *(100 * np.array([np.mean(~active.any(axis=1)), *aucs, fixed_f1]))]


def first_steps(dataset, fold, steps=10):
    """In the authors' form: the share of φ(t)'s units that are above zero, in each of the first batches."""
    shares = []

    class Watched(AuthorsCode):
        def tabular(self):
            module = super().tabular()
            module.table_mlp.dense.register_forward_hook(
                lambda *call: shares.append((call[-1] > 0).float().mean())
            )
            return module

    with repeatable(0, 1):
        dataset.task.fit(Watched.create(TabSimConfig(epochs=1), Context()), dataset.corpus, fold)
    return ", ".join(f"{share:.0%}" for share in shares[:steps])


def main(name="pmc", split="authors"):
    dataset = load_dataset(name)
    folds = dataset.task.folds(dataset.corpus, split, TabSim, TableOptions())
    print(f"Active units in the authors' form, step by step: {first_steps(dataset, folds[0])}\n")
    print(
        "| the table's MLP | live units | φ(t) all zero, % | AUC of φ(t) | of φ(c) | of both | `fixed_f1` |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for form in (AuthorsCode, UnitScale, Dropout, BuiltIn):
        means = np.mean([measure(form, dataset, fold) for fold in folds], axis=0)
        print(f"| {form.__doc__} | " + " | ".join(f"{value:.1f}" for value in means) + " |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
