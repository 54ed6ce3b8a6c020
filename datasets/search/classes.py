"""Judgments derived from classes: the tables of one class are relevant to each other."""

from collections import defaultdict
from collections.abc import Mapping

from twinbench.tasks.search.types import Query


def queries_by_class(classes: Mapping[str, str]) -> list[Query]:
    """Each table of {id: class} as a query, grouped by its class."""
    members: dict[str, dict[str, float]] = defaultdict(dict)
    for name, label in classes.items():
        members[label][name] = 1.0
    return [Query(name, members[label], label) for name, label in classes.items()]
