"""The built-in datasets. Nothing is imported until one is used."""

from twinbench.datasets import columns, patterns, search, tables, text

ENTRIES = (*tables.ENTRIES, *columns.ENTRIES, *search.ENTRIES, *text.ENTRIES, *patterns.ENTRIES)
