"""A line of the registry: enough to list a method or a dataset without importing it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class RegistryEntry:
    """A name, and where its class is found."""

    name: str
    task: str
    target: str  # "module:Class"
    summary: str


def entries_of(package: str, listed: Mapping[str, tuple[str, str]]) -> tuple[RegistryEntry, ...]:
    """The entries of a package that is named for its task, from {name: ("module:Class", summary)}."""
    task = package.rpartition(".")[2]
    return tuple(
        RegistryEntry(name, task, f"{package}.{target}", summary)
        for name, (target, summary) in listed.items()
    )
