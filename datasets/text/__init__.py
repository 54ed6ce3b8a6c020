"""The built-in datasets of the text task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "fetaqa": ("fetaqa:FetaQa", "Free-form questions about Wikipedia tables"),
        "tabfact": ("tabfact:TabFact", "True and false statements about Wikipedia tables"),
        "ottqa": ("ottqa:OttQa", "Questions about Wikipedia tables and the pages that they link to"),
        "wikitables": ("wikitables:WikiTables", "Keywords, with graded judgments of Wikipedia tables"),
        "beaver": ("beaver:Beaver", "Questions that need several tables of a warehouse; schemas only"),
        "fetaqa-dev": ("fetaqa:FetaQaDev", "For designing methods: shares no table with fetaqa"),
        "tabfact-dev": ("tabfact:TabFactDev", "For designing methods: shares no table with tabfact"),
        "beaver-dev": ("beaver:BeaverDev", "For designing methods: Spider's training questions and schemas"),
        "demo-text": ("demo:DemoText", "Small and synthetic; needs no download"),
    },
)
