"""The words of the synthetic corpora. A bar separates the ways of saying one thing."""

from random import Random

PLACES = (
    "Alder Bay|Birch Hill|Cedar Point|Dune End|Elm Cross|Fern Valley|Granite Pass|Heath Row|Iron Bridge"
    "|Juniper Flats|Kelp Sound|Larch Moor|Maple Ford|North Quay|Oak Ridge|Pine Lake|Reed Marsh|Slate Cove"
)
# The names of a kind of site, and the types that it comes in.
SITES = {
    "port": ("port|harbour|marina", "container|ferry|fishing|tanker"),
    "farm": ("farm|ranch|orchard", "dairy|arable|poultry|fruit"),
    "hotel": ("hotel|inn|resort", "budget|boutique|spa|luxury"),
    "school": ("school|academy|college", "primary|secondary|boarding|vocational"),
    "factory": ("factory|plant|mill", "textile|steel|paper|glass"),
    "hospital": ("hospital|clinic|infirmary", "surgical|maternity|dental|emergency"),
}
# The names of a subject, and its columns with their greatest values.
SUBJECTS = {
    "energy": (
        "energy use|power consumption|electricity demand",
        {"electricity kWh|power kWh": 9000, "gas|fuel": 700, "peak load|top demand": 90, "solar share": 60},
    ),
    "water": (
        "water use|water supply|plumbing survey",
        {"intake litres|litres drawn": 50000, "leaks|burst pipes": 12, "rainfall|rain mm": 900, "wells": 8},
    ),
    "finance": (
        "accounts|financial results|annual budget",
        {"revenue|income": 80000, "costs|spending": 70000, "profit|surplus": 9000, "tax paid": 4000},
    ),
    "staff": (
        "staffing|workforce|employment",
        {"employees|headcount": 600, "vacancies|open posts": 30, "wages|pay": 45000, "sick days": 200},
    ),
    "waste": (
        "waste|refuse collection|recycling",
        {"landfill tonnes|tonnes dumped": 400, "recycled|reused": 300, "bins|skips": 40, "compost": 90},
    ),
}
# Columns that say nothing about the subject.
GENERAL_COLUMNS = {"rank|position": 20, "total|overall": 5000, "change|growth": 30, "index|score": 100}


def say(wordings: str, random: Random) -> str:
    return random.choice(wordings.split("|"))
