"""A line of the registry: enough to list a method or a dataset without importing it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    name: str
    task: str
    target: str  # "module:Class"
    summary: str
