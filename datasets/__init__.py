"""The built-in datasets. Nothing is imported until one is used."""

from twinbench.datasets import patterns, search, tables, text

ENTRIES = (*tables.ENTRIES, *search.ENTRIES, *text.ENTRIES, *patterns.ENTRIES)
