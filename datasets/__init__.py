"""The built-in datasets. Nothing is imported until one is used."""

from twinbench.entry import Entry

_TABLES = {
    "pmc": ("pmc:Pmc", "Biomedical tables: the TabSim paper's gold standard"),
    "arxiv": ("arxiv:Arxiv", "Result tables of arXiv papers, by leaderboard (derived labels)"),
    "wikipedia": ("wikipedia:Wikipedia", "Wikipedia tables, by keyword query"),
    "tablenet": ("tablenet:TableNet", "The TabSim paper's Wikipedia corpus (untested on the real files)"),
    "arxiv-dev": ("arxiv:ArxivDev", "For designing methods: shares no table with arxiv"),
    "wikipedia-dev": ("wikipedia:WikipediaDev", "For designing methods: shares no table with wikipedia"),
    "demo": ("demo:DemoTables", "Small and synthetic; needs no download"),
}
_PATTERNS = {
    "wikisql": ("wikisql:WikiSql", "WikiSQL's questions, on the official splits"),
    "wikisql-cells": ("wikisql:WikiSqlCells", "WikiSQL's training set, with columns typed by their cells"),
    "demo-patterns": ("demo:DemoPatterns", "Small and synthetic; needs no download"),
}

ENTRIES = tuple(
    Entry(name, task, f"{__name__}.{target}", summary)
    for task, datasets in (("tables", _TABLES), ("patterns", _PATTERNS))
    for name, (target, summary) in datasets.items()
)
