"""A retriever for texts that is quick and does not change."""

from twinbench.tasks.search.contract import Hits, Retriever


class Initials(Retriever):
    """Counts the starts of words that a text shares with a table."""

    def index(self, lake):
        self.lake = [starts(" ".join([table.caption, *map(" ".join, table.rows)])) for table in lake]

    def search(self, queries, k):
        return self.search_text([" ".join(query.header) for query in queries], k)

    def search_text(self, texts, k):
        return [Hits.best([len(starts(text) & table) for table in self.lake], k) for text in texts]


def starts(text):
    return {word[:4] for word in text.lower().split()}
