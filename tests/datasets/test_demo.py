from collections import Counter

from sklearn.metrics import roc_auc_score

from twinbench.datasets.patterns.demo import DemoPatterns
from twinbench.datasets.tables.demo import DemoTables


def words(table):
    return set(" ".join([table.caption, *(cell for row in table.rows for cell in row)]).lower().split())


def test_the_tables_are_fixed_graded_and_marked_synthetic():
    corpus = DemoTables().load()
    assert DemoTables.card.synthetic
    assert (len(corpus.pairs), len({pair.group for pair in corpus.pairs})) == (300, 30)
    assert {(pair.label, pair.grade) for pair in corpus.pairs} == {(False, 0), (True, 1), (True, 2)}
    assert corpus.fingerprint == "9a5a5e9e6c7e24d0"


def test_shared_words_tell_something_but_not_everything():
    corpus = DemoTables().load()
    sides = [
        (words(corpus.tables[pair.query]), words(corpus.tables[pair.candidate])) for pair in corpus.pairs
    ]
    overlaps = [len(a & b) / len(a | b) for a, b in sides]
    assert 0.65 < roc_auc_score([pair.label for pair in corpus.pairs], overlaps) < 0.95


def test_the_questions_are_fixed_split_by_table_and_marked_synthetic():
    corpus = DemoPatterns().load()
    assert DemoPatterns.card.synthetic
    assert Counter(question.part for question in corpus.questions) == {"train": 840, "dev": 120, "test": 240}
    placed = {(question.group, question.part) for question in corpus.questions}
    assert len(placed) == len(dict(placed))
    assert corpus.fingerprint == "12db55f5800078da"
