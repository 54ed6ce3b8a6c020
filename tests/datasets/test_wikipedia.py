import json
from collections import Counter

from twinbench.core.table import Table
from twinbench.datasets.tables.wikipedia import Wikipedia, WikipediaDev, board, development, read_collection


def test_the_board(mirror):
    corpus = Wikipedia().load()
    assert (len(corpus.tables), len(corpus.pairs)) == (1373, 2460)
    assert Counter(Counter(pair.group for pair in corpus.pairs).values()) == {60: 41}
    assert Counter(Counter((pair.query, pair.label) for pair in corpus.pairs).values()) == {5: 2 * 246}
    assert corpus.fingerprint == "5b25c5a741656306"


def test_the_development_pairs_share_nothing_with_the_board(mirror):
    corpus, dev = Wikipedia().load(), WikipediaDev().load()
    assert (len(dev.pairs), len({pair.group for pair in dev.pairs})) == (152, 11)
    assert {table.rows for table in dev.tables.values()}.isdisjoint(t.rows for t in corpus.tables.values())
    assert {pair.group for pair in dev.pairs}.isdisjoint(pair.group for pair in corpus.pairs)


def test_a_copy_of_a_board_table_is_kept_out_of_development():
    judgments = {
        "lakes": {f"lake{number}": int(number < 6) for number in range(11)},
        "hills": {"hill0": 2, "hill1": 1, "copy": 1, "hill2": 0},
    }
    tables = {name: Table.of([[name]]) for graded in judgments.values() for name in graded}
    tables["copy"] = Table.of([["lake0"]], "Under another caption")
    assert {pair.group for pair in board(tables, judgments).pairs} == {"lakes"}
    assert [
        (pair.query, pair.candidate, pair.grade)
        for pair in sorted(development(tables, judgments).pairs, key=str)
    ] == [
        ("hill0", "hill1", 1),
        ("hill0", "hill2", 0),
        ("hill1", "hill0", 2),
        ("hill1", "hill2", 0),
    ]


def test_links_and_markup_become_text(tmp_path):
    raw = {
        "pgTitle": "Lakes",
        "caption": "Deep",
        "title": ["<b>Name</b>", "m"],
        "data": [["[Pine_Lake|Pine] &amp; co", "<5"]],
    }
    files = {
        "queries.txt": "1 deep lakes\n",
        "qrels.txt": "1\t0\tt1\t2\n",
        "tables.jsonl": json.dumps({"docid": "t1", "table": {"raw_json": json.dumps(raw)}}),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert read_collection(*(tmp_path / name for name in files)) == (
        {"t1": Table("Lakes: Deep", (("Name", "m"), ("Pine & co", "<5")))},
        {"deep lakes": {"t1": 2}},
    )
