"""The built-in methods. Nothing is imported until one is used."""

from twinbench.methods import patterns, search, tables

ENTRIES = (*tables.ENTRIES, *search.ENTRIES, *patterns.ENTRIES)
