"""The built-in methods. Nothing is imported until one is used."""

from twinbench.methods import columns, patterns, search, tables

ENTRIES = (*tables.ENTRIES, *columns.ENTRIES, *search.ENTRIES, *patterns.ENTRIES)
