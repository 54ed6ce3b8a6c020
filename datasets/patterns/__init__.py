"""The built-in datasets of the pattern task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "wikisql": ("wikisql:WikiSql", "WikiSQL's questions, on the official splits"),
        "wikisql-cells": (
            "wikisql:WikiSqlCells",
            "WikiSQL's training set, with columns typed by their cells",
        ),
        "demo-patterns": ("demo:DemoPatterns", "Small and synthetic; needs no download"),
    },
)
