"""Synthetic questions about the synthetic tables of `demo`."""

from random import Random

from twinbench.core.contracts import Dataset
from twinbench.core.table import Table
from twinbench.datasets.synthetic import SITES, SUBJECTS, say, synthetic_card
from twinbench.datasets.tables.demo import TOPICS, topic_table
from twinbench.tasks.text.types import TextCorpus, TextQuery

TABLES_PER_TOPIC = 4
_QUESTIONS = (
    "What was the {measure} of the {site} at {place}?|Which {site} had more {measure} than {place}?"
    "|How does the {measure} of {place} {site} compare?"
)


class DemoText(Dataset):
    """Each topic has keywords, which all its tables answer, and a question about one of them."""

    card = synthetic_card("A synthetic lake of made-up figures, with keywords and questions about them.")

    def load(self) -> TextCorpus:
        """The same lake and texts every time. The group is the topic."""
        random = Random(2)
        tables: dict[str, Table] = {}
        queries = []
        for site, subject in TOPICS:
            topic = f"{site}-{subject}"
            own = {f"{topic}/{n}": topic_table(site, subject, random) for n in range(TABLES_PER_TOPIC)}
            tables |= own
            keywords = f"{say(SITES[site][0], random)} {say(SUBJECTS[subject][0], random)}"
            queries.append(TextQuery(f"{topic}/keywords", keywords, dict.fromkeys(own, 1), topic, "keywords"))

            first = own[f"{topic}/0"]
            place, measure = random.choice(first.body)[0], first.header[2]
            question = say(_QUESTIONS, random).format(
                measure=measure, site=say(SITES[site][0], random), place=place
            )
            wordings = next(each for each in SUBJECTS[subject][1] if measure in each.split("|")).split("|")
            answering = [
                name
                for name, table in own.items()
                if place in table.columns[0] and set(wordings) & set(table.header)
            ]
            queries.append(
                TextQuery(f"{topic}/question", question, dict.fromkeys(answering, 1), topic, "questions")
            )
        return TextCorpus.of_texts(tables, queries)
