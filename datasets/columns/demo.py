"""Synthetic pairs of tables about the same kind of thing, as two offices would write them."""

from collections.abc import Callable
from datetime import date, timedelta
from random import Random

from twinbench.core.contracts import Dataset
from twinbench.core.table import Table
from twinbench.datasets.synthetic import GENERAL_COLUMNS, PLACES, SITES, SUBJECTS, say, synthetic_card
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables

ROWS = 12
SHARE_OF_COLUMNS = 0.8  # that a table has, of those that its topic allows
SHARE_WITHOUT_A_NAME = 0.1
_NAME_STYLES: tuple[Callable[[str], str], ...] = (
    str.capitalize,
    lambda name: name.replace(" ", "_"),
    lambda name: name.title().replace(" ", ""),
    lambda name: "_".join(word[:4] for word in name.upper().split()),
)


class DemoColumns(Dataset):
    """Two tables of one topic differ in their rows, their columns, and how they name and write these."""

    card = synthetic_card(
        "Synthetic pairs of tables of made-up figures. Matching columns hold the same thing, often under "
        "another name."
    )

    def load(self) -> ColumnCorpus:
        """The same corpus every time. The group is the pair."""
        random = Random(2)
        tables, pairs = {}, []
        for site in SITES:
            for subject in random.sample(list(SUBJECTS), 3):
                topic = f"{site}-{subject}"
                tables[f"{topic}/left"], left = _table(site, subject, random)
                tables[f"{topic}/right"], right = _table(site, subject, random)
                matches = tuple((left.index(each), right.index(each)) for each in left if each in right)
                pairs.append(MatchedTables(f"{topic}/left", f"{topic}/right", matches, group=topic))
        return ColumnCorpus(tables, tuple(pairs))


def _table(site: str, subject: str, random: Random) -> tuple[Table, list[str]]:
    """A table, and what each of its columns means."""
    style = random.choice(_NAME_STYLES)
    kept = {
        meaning: cells
        for meaning, cells in _columns(site, subject, random).items()
        if random.random() < SHARE_OF_COLUMNS
    }
    header = ["" if random.random() < SHARE_WITHOUT_A_NAME else style(say(each, random)) for each in kept]
    return Table.of([header, *zip(*kept.values(), strict=True)]), list(kept)


def _columns(site: str, subject: str, random: Random) -> dict[str, list[str]]:
    """The cells of every column that the topic allows, by the wordings of its name."""
    site_names, site_types = SITES[site]
    days = [date(2020, 1, 1) + timedelta(random.randrange(1500)) for _ in range(ROWS)]
    date_format = say("%Y-%m-%d|%d/%m/%Y|%d.%m.%Y", random)
    yes_or_no = random.choice(("yes|no", "Y|N", "true|false"))
    columns = {
        site_names: random.sample(PLACES.split("|"), ROWS),
        "type|kind|category": [say(site_types, random) for _ in range(ROWS)],
        "survey date|date surveyed|visited on": [day.strftime(date_format) for day in days],
        "audited|audit done": [say(yes_or_no, random) for _ in range(ROWS)],
        "insured|has insurance": [say(yes_or_no, random) for _ in range(ROWS)],
    }
    general = dict(random.sample(list(GENERAL_COLUMNS.items()), 2))
    for wordings, greatest in (SUBJECTS[subject][1] | general).items():
        columns[wordings] = [str(random.randint(greatest // 10, greatest)) for _ in range(ROWS)]
    return columns
