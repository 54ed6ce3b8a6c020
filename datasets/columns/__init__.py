"""The built-in datasets of the column task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "gdc": ("gdc:Gdc", "Cancer studies against the Genomic Data Commons' schema, labelled by experts"),
        "t2d-sm": ("t2d:T2dSm", "Web tables against tables from DBpedia"),
        "sotab-sm": ("sotab:SotabSm", "Schema.org tables without headers, by property"),
        "alaska": ("alaska:Alaska", "Shops' specifications of cameras and monitors (derived pairs)"),
        "t2d-sm-dev": ("t2d:T2dSmDev", "For designing methods: shares no web table with t2d-sm"),
        "sotab-sm-dev": ("sotab:SotabSmDev", "For designing methods: shares no table with sotab-sm"),
        "alaska-dev": ("alaska:AlaskaDev", "For designing methods: notebooks, which alaska doesn't have"),
        "demo-columns": ("demo:DemoColumns", "Small and synthetic; needs no download"),
    },
)
