"""Synthetic tables. A topic is a kind of site and a subject; tables are similar if they share both."""

from itertools import product
from random import Random

from twinbench.core.contracts import Dataset
from twinbench.core.table import Table
from twinbench.datasets.synthetic import GENERAL_COLUMNS, PLACES, SITES, SUBJECTS, say, synthetic_card
from twinbench.tasks.tables.types import Pair, TableCorpus

TOPICS = tuple(product(SITES, SUBJECTS))
_CAPTIONS = (
    "{subject} by {site}, {year}|{site} {subject} in {year}|Survey of {subject} at each {site}"
    "|Regional {site} report: {subject}|Figures for {year}|"
)
_SIMILAR_PER_QUERY = 4
# Candidates that serve several queries, as in real corpora.
_SHARED_TOPICS = TOPICS[::7]


def generate_tables() -> TableCorpus:
    """The same synthetic corpus on every call."""
    random = Random(0)
    tables = {
        f"shared/{site}-{subject}": topic_table(site, subject, random) for site, subject in _SHARED_TOPICS
    }
    pairs = []
    for site, subject in TOPICS:
        group = f"{site}-{subject}"
        query = f"{group}/query"
        tables[query] = topic_table(site, subject, random)
        topics = [
            *[(site, subject)] * _SIMILAR_PER_QUERY,
            *random.sample([(site, other) for other in SUBJECTS if other != subject], 2),
            *random.sample([(other, subject) for other in SITES if other != site], 1),
            *random.sample([topic for topic in TOPICS if topic[0] != site and topic[1] != subject], 2),
        ]
        for number, topic in enumerate(topics):
            candidate = f"{group}/{number}"
            tables[candidate] = topic_table(*topic, random)
            similar = topic == (site, subject)
            grade = grade_of(tables[query], tables[candidate]) if similar else 0.0
            pairs.append(Pair(query, candidate, similar, grade, group))
        shared = random.choice([topic for topic in _SHARED_TOPICS if topic != (site, subject)])
        pairs.append(Pair(query, "shared/" + "-".join(shared), False, 0.0, group))
    return TableCorpus(tables, tuple(pairs))


def grade_of(query: Table, candidate: Table) -> float:
    """A similar table ranks higher if it also covers at least two of the same places."""
    return 2.0 if len(set(query.columns[0][1:]) & set(candidate.columns[0][1:])) >= 2 else 1.0


def topic_table(site: str, subject: str, random: Random) -> Table:
    """A new table on that subject at that kind of site."""
    (site_names, types), (subject_names, columns) = SITES[site], SUBJECTS[subject]
    measures = random.sample(list(columns.items()), random.randint(2, 4))
    measures += random.sample(list(GENERAL_COLUMNS.items()), random.randint(0, 2))
    header = [say(site_names, random), say("type|kind", random), *(say(name, random) for name, _ in measures)]
    body = [
        [place, say(types, random), *(str(random.randint(1, most)) for _, most in measures)]
        for place in random.sample(PLACES.split("|"), random.randint(3, 7))
    ]
    caption = say(_CAPTIONS, random).format(
        site=say(site_names, random), subject=say(subject_names, random), year=random.randint(2015, 2024)
    )
    return Table.of([header, *body], caption.capitalize())


class DemoTables(Dataset):
    """Made-up tables, for trying the tools."""

    card = synthetic_card(
        "Synthetic tables of made-up figures. Similar ones measure one thing at one kind of site."
    )

    def load(self) -> TableCorpus:
        """Generated, with no download."""
        return generate_tables()
