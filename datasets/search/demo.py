"""The synthetic tables of `demo`, as a lake."""

from random import Random

from twinbench.core.contracts import Dataset
from twinbench.core.table import Table
from twinbench.datasets.synthetic import synthetic_card
from twinbench.datasets.tables.demo import TOPICS, grade_of, topic_table
from twinbench.tasks.search.types import Query, SearchCorpus

TABLES_PER_TOPIC = 6


class DemoLake(Dataset):
    """A topic is a kind of site and a subject. Each has one query, which isn't in the lake."""

    card = synthetic_card(
        "A synthetic lake of made-up figures. Relevant tables measure the query's thing at its kind of site."
    )

    def load(self) -> SearchCorpus:
        """The same lake every time."""
        random = Random(1)
        tables: dict[str, Table] = {}
        query_tables, queries = {}, []
        for site, subject in TOPICS:
            topic = f"{site}-{subject}"
            query = query_tables[topic] = topic_table(site, subject, random)
            own = {
                f"{topic}/{number}": topic_table(site, subject, random) for number in range(TABLES_PER_TOPIC)
            }
            tables |= own
            queries.append(Query(topic, {name: grade_of(query, table) for name, table in own.items()}))
        return SearchCorpus.of(tables, queries, query_tables)
