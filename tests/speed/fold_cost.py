"""The cost of one fold, in a new process. That can't import a test module, so this stands apart."""

import time

from joblib.externals.loky import ProcessPoolExecutor

from support.toy import InMemory
from twinbench.core.registry import find_method
from twinbench.running.corpora import load_dataset
from twinbench.running.cost import watch_memory
from twinbench.running.machine import repeatable
from twinbench.running.plan import Plan
from twinbench.running.request import Request


def cost(method, options, corpus):
    """Seconds, and MB held at most."""
    dataset = load_dataset(InMemory(corpus))
    plan = Plan(find_method(method), dataset, Request(method, dataset.name, options=options))
    fitted, fold = plan.prepared_method(), plan.folds[0]
    with repeatable(0, 1), watch_memory() as peak:
        start = time.perf_counter()
        plan.task.fit(fitted, dataset.corpus, fold)
        plan.task.predict(fitted, dataset.corpus, fold)
        return time.perf_counter() - start, peak()


def in_new_process(*arguments):
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(cost, *arguments).result()
