"""Published records go by declared versions, so no score may change without one.

When a test here fails, raise the method's `version` or the task's `protocol`, and replace its line in
demo_scores.json with the one that the failure prints. Never change the figures under an unchanged version.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from support.quick import quick_options
from support.toy import Letters, Overlap, run_untracked
from twinbench.core import registry
from twinbench.core.contracts import Context
from twinbench.running.corpora import load_dataset
from twinbench.running.fitting import fit_fold
from twinbench.running.plan import Plan
from twinbench.running.request import Request
from twinbench.tasks import get_task, task_names

PINNED = json.loads(Path(__file__).with_name("demo_scores.json").read_text())


class Refitted(Overlap):
    cheap_to_fit = True


# Between them, these take each path through their task's rules.
PROBES = {"tables": (Overlap, Refitted, Letters), "search": (Letters,), "patterns": ("tfidf-nn",)}


def require_pinned(key, figures, tolerance):
    line = f'"{key}": {json.dumps([float(f"{figure:.6g}") for figure in figures])},'
    assert key in PINNED, f"pin {line}"
    assert figures == pytest.approx(PINNED[key], rel=tolerance, abs=tolerance / 10), f"changed: {line}"


@pytest.mark.parametrize("name", registry.methods().entries)
def test_a_methods_scores_change_only_with_its_version(name, request):
    method = registry.find_method(name)
    demo = get_task(method.cls.task).demo
    plan = Plan(method, load_dataset(demo), Request(name, demo, options=quick_options(name, request)))
    fit = fit_fold(plan.prepared_method(), plan.dataset.corpus, plan.folds[0], Context(), 1, name)
    scores = np.hstack(fit.raw["score" if "score" in fit.raw else "distance"].tolist()).astype(float)
    scores = scores[np.isfinite(scores)]
    # A network's rounding differs between processors: with and without AVX-512, tabsim's mean by 0.3%.
    tolerance = 1e-2 if name == "tabsim" else 2e-3
    require_pinned(f"{name} {method.cls.version}", [scores.mean(), scores.std()], tolerance)


@pytest.mark.parametrize("task", list(map(get_task, task_names())), ids=task_names())
def test_a_tasks_rules_change_only_with_its_protocol(task, tmp_path):
    runs = [run_untracked(tmp_path, method, task.demo) for method in PROBES[task.name]]
    quality = [metric.name for metric in task.metrics if metric.headline and not metric.is_cost]
    figures = [run.metrics[name] for run in runs for name in quality if name in run.metrics]
    require_pinned(f"protocol of {task.name} {task.protocol}", figures, 1e-4)
