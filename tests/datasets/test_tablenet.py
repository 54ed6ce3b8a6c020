import gzip
import json
from dataclasses import replace

import pytest

from support.upstream import serve
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.tables import tablenet
from twinbench.datasets.tables.tablenet import SOURCES, TableNet
from twinbench.tasks.tables.types import Pair

LABELS, DUMP = (source.name for source in SOURCES)


def labels(*judged):
    header = "entity_a\tentity_b\tsection_a\tsection_b\ttbl_id_a\ttbl_id_b\tlabel\n"
    return (header + "".join(f'"Lakes\tHills\tA\tB\t{a}\t{b}\t{label}\n' for a, b, label in judged)).encode()


def record(number, caption="Lakes", column=2):
    return {
        "id": number,
        "caption": caption,
        "header": [
            {"level": 0, "columns": [{"name": "All", "col_span": 3, "row_span": 1}]},
            {
                "level": 1,
                "columns": [{"name": "Name", "col_span": 1}, *[{"name": "Size", "col_span": 2}] * 2],
            },
        ],
        "rows": [
            {
                "row_index": 0,
                "values": [{"col_index": 0, "value": "Pine"}, {"col_index": column, "value": "7"}],
            }
        ],
    }


def dump(*records):
    articles = ({"entity": "Lakes", "sections": [{"section": "A"}, {"tables": [each]}]} for each in records)
    return gzip.compress("\n\n".join(map(json.dumps, articles)).encode())


@pytest.fixture
def folder(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setenv("TWINBENCH_MIRROR", str(tmp_path))
    folder = tmp_path / "tablenet"
    folder.mkdir()
    (folder / LABELS).write_bytes(labels((1, 2, "equivalent")))
    (folder / DUMP).write_bytes(dump(*map(record, range(1, 7))))
    return folder


def test_the_documented_format(folder):
    assert len(TableNet().load().pairs) == 1
    kept = [(1, 2, "equivalent"), (1, 3, "subPartOf"), (1, 4, "noalignment")]
    (folder / LABELS).write_bytes(
        labels(*kept, kept[0], (1, 9, "equivalent"), (1, 5, "equivalent"), (1, 5, "subpartof"))
    )
    corpus = TableNet().load()
    assert corpus.pairs == tuple(
        Pair("1", name, grade > 0, grade, '"Lakes') for name, grade in [("2", 2), ("3", 1), ("4", 0)]
    )
    assert corpus.tables == dict.fromkeys(
        "1234", Table.of([["Name", "Size", "Size"], ["Pine", "", "7"]], "Lakes")
    )
    assert corpus.dropped == {
        "repeated pairs": 1,
        "pairs with two grades": 2,
        "pairs whose table is missing or empty": 1,
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (LABELS, b"<html>Moved</html>", "no labels"),
        (LABELS, labels((1, 2, "unsure")), "unsure"),
        (DUMP, dump(record(1), record(2))[:-20], "damaged"),
        (DUMP, dump(record(1), record(1, "Hills")), "two tables have the id 1"),
        (DUMP, dump(record(7)), "tables of no pair"),
        (DUMP, dump(record(1, column=10**12)), "limit"),
    ],
    ids=["web page", "unknown label", "cut off", "ambiguous id", "other tables", "huge"],
)
def test_bad_files_are_refused(folder, name, content, cause):
    (folder / name).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        TableNet().load()


def test_a_download_is_kept_only_if_it_is_in_the_format(empty_cache, monkeypatch):
    monkeypatch.delenv("TWINBENCH_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve({f"/{LABELS}": labels((1, 2, "equivalent")), f"/{DUMP}": b"<html>Moved</html>"}) as server:
        monkeypatch.setattr(tablenet, "SOURCES", [replace(s, url=f"{server.url}/{s.name}") for s in SOURCES])
        with pytest.raises(UserError, match="arrived damaged"):
            TableNet().load()
        server.files[f"/{DUMP}"] = dump(record(1), record(2))
        assert len(TableNet().load().pairs) == 1
