"""The built-in datasets of the table task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "pmc": ("pmc:Pmc", "Biomedical tables: the TabSim paper's gold standard"),
        "arxiv": ("arxiv:Arxiv", "Result tables of arXiv papers, by leaderboard (derived labels)"),
        "wikipedia": ("wikipedia:Wikipedia", "Wikipedia tables, by keyword query"),
        "tablenet": ("tablenet:TableNet", "The TabSim paper's Wikipedia corpus (untested on the real files)"),
        "arxiv-dev": ("arxiv:ArxivDev", "For designing methods: shares no table with arxiv"),
        "wikipedia-dev": ("wikipedia:WikipediaDev", "For designing methods: shares no table with wikipedia"),
        "demo": ("demo:DemoTables", "Small and synthetic; needs no download"),
    },
)
