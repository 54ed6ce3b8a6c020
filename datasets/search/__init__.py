"""The built-in datasets of the search task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(__name__, {})
