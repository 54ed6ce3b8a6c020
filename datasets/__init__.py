"""The built-in datasets. Nothing is imported until one is used."""

from twinbench.datasets import patterns, search, tables

ENTRIES = (*tables.ENTRIES, *search.ENTRIES, *patterns.ENTRIES)
