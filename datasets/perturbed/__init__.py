"""Corpora with their tables changed.

A task that caches its changed corpora has a module here that is named for it, with its own `perturbed`.
"""

from typing import cast

from twinbench.core.contracts import Corpus
from twinbench.core.perturbations import Perturbable, Perturbation
from twinbench.tasks import module_for


def perturbed_corpus(corpus: Perturbable, perturbation: Perturbation) -> Perturbable:
    """What `corpus.with_tables` gives, from the cache if it is there."""
    module = module_for(cast(Corpus, corpus).task, __name__)
    if module is None:
        return corpus.with_tables(perturbation)
    return cast(Perturbable, module.perturbed(corpus, perturbation))
