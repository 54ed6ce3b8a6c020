"""The built-in datasets of the search task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "santos": ("santos:Santos", "Slices of open-government tables: SANTOS Small, less its largest"),
        "ugen": ("ugen:Ugen", "Tables that a language model wrote, with manual labels of unionability"),
        "t2d": ("t2d:T2d", "Web tables, by DBpedia class (derived labels)"),
        "sotab": ("sotab:Sotab", "Schema.org tables without headers, by class (derived labels)"),
        "arxiv-lake": ("arxiv:ArxivLake", "Result tables of arXiv papers, by leaderboard (derived labels)"),
        "wikipedia-lake": ("wikipedia:WikipediaLake", "Wikipedia tables, by keyword query"),
        "sotab-dev": ("sotab:SotabDev", "For designing methods: shares no table with sotab"),
        "arxiv-lake-dev": ("arxiv:ArxivLakeDev", "For designing methods: shares no table with arxiv-lake"),
        "wikipedia-lake-dev": (
            "wikipedia:WikipediaLakeDev",
            "For designing methods: shares no table with wikipedia-lake",
        ),
        "demo-lake": ("demo:DemoLake", "Small and synthetic; needs no download"),
    },
)
