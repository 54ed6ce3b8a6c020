"""The built-in datasets of the pattern task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "spider": ("spider:Spider", "Real SQL with schemas, tested on unseen databases"),
        "bird": ("bird:Bird", "Harder SQL with schemas and hints, tested on unseen databases"),
        "ehrsql": ("ehrsql:EhrSql", "Real SQL on one database; some questions have no answer"),
        "wikisql": ("wikisql:WikiSql", "WikiSQL's questions, on the official splits"),
        "wikisql-cells": (
            "wikisql:WikiSqlCells",
            "WikiSQL's training set, with columns typed by their cells",
        ),
        "demo-patterns": ("demo:DemoPatterns", "Small and synthetic; needs no download"),
    },
)
