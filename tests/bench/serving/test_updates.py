import errno
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import twinbench
from support.toy import Letters
from twinbench import Table, TableIndex, UserError
from twinbench.methods.search.dense import DenseRetriever
from twinbench.serving.index import building, catalogue, scanning
from twinbench.serving.index.folders import checksums

QUERY = Table.of([["item", "count"], ["aaaaa", "5"]])
PLUG_IN = """
from pathlib import Path
import numpy as np
import twinbench

class Counts(twinbench.TableEmbedder):
    learns_from_labels = False
    metric = "euclidean"

    def prepare(self):
        self.letters = Path(__file__).with_name("letters.txt").read_text()

    def embed(self, tables):
        return np.array([[str(table.rows).count(each) / 10 for each in self.letters] for table in tables])
"""


def found(index, k=3, method=Letters):
    return [hit.table for hit in TableIndex(index, method).search(QUERY, k)]


def updated(folder, index, *arguments):
    return twinbench.update_index(folder, index, *arguments, method=Letters)


def fail_with(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("limit", ["BATCH_TABLES", "BATCH_BYTES"])
def test_no_table_is_lost_where_a_batch_fills(tmp_path, folder, monkeypatch, limit):
    monkeypatch.setattr(building, limit, 7)
    lines = (json.dumps({"id": f"b{size}", "rows": [["item"], ["b" * size]]}) for size in range(1, 11))
    (folder / "tables.jsonl").write_text("\n".join(lines))
    updated(folder, tmp_path / "index")
    expected = [f"deep/{size}.csv" for size in range(1, 21)] + [f"b{size}" for size in range(1, 11)]
    assert sorted(found(tmp_path / "index", 99)) == sorted(expected)


def test_tables_read_on_arrival_make_the_same_index_as_stored_ones(minilm, tmp_path, folder, monkeypatch):
    monkeypatch.setattr(scanning, "_CELLS_READ_AT_ONCE", 10)
    monkeypatch.setattr(scanning, "_MOST_TABLES_OF_ENTRY", 2)
    lines = (json.dumps({"id": f"b{size}", "rows": [["item"], ["b" * size]]}) for size in range(1, 4))
    (folder / "tables.jsonl").write_text("\n".join(lines))
    (folder / "unreadable.xlsx").write_bytes(b"not a workbook")
    shutil.copy(folder / "deep" / "5.csv", folder / "copy.csv")
    read_later, read = [], building._read

    def counted(retriever, call):
        read_later.append(len(call[1]))
        return read(retriever, call)

    monkeypatch.setattr(building, "_read", counted)
    assert twinbench.update_index(folder, tmp_path / "early").embedded == 23
    monkeypatch.setattr(building.SnapshotWriter, "reader_for_scan", lambda *_: None)
    assert twinbench.update_index(folder, tmp_path / "late").embedded == 23
    assert read_later == [3, 23]
    early, late = (checksums(next((tmp_path / name).glob("vectors-*"))) for name in ("early", "late"))
    assert early == late


def test_an_update_embeds_only_what_changed_and_names_what_it_leaves(folder, index, model):
    shutil.rmtree(model)
    opened = TableIndex(index, Letters)
    (folder / "deep" / "5.csv").rename(folder / "moved.csv")
    (folder / "deep" / "4.csv").write_text("other,words\nzz,zz\n")
    (folder / "broken.xlsx").write_bytes(b"not a workbook")
    (folder / "photo.png").write_bytes(b"")
    report = updated(folder, index)
    assert (report.tables, report.embedded, report.files_removed) == (20, 1, 1)
    [unreadable], [passed_over] = report.unreadable, report.passed_over
    assert "broken.xlsx" in unreadable
    assert "photo.png" in passed_over
    assert [hit.table for hit in opened.search(QUERY, 2)] == ["moved.csv", "deep/6.csv"]
    [vectors] = index.glob("vectors-*")
    (folder / "moved.csv").rename(folder / "again.csv")
    assert updated(folder, index).embedded == 0
    assert list(index.glob("vectors-*")) == [vectors]
    assert found(index, 1) == ["again.csv"]


def test_a_guessed_encoding_is_named_and_a_given_one_is_kept(cli, tmp_path, folder):
    (folder / "old.csv").write_bytes("město,řeka\nPlzeň,Mže\nÚstí,Labe\n".encode("cp1250"))
    command = ("index", folder, "--index", tmp_path / "index", "--method", "bm25", "--json")
    _, output, errors = cli(*command)
    assert list(json.loads(output)["guessed_encodings"]) == [str(folder / "old.csv")]
    assert "Guessed" in errors
    assert "Guessed" not in cli(*command, "--encoding", "cp1250")[2]
    (folder / "old.csv").touch()
    assert "Guessed" not in cli(*command)[2]
    assert TableIndex(tmp_path / "index").search(Table.of([["Plzeň"]]))[0].table == "old.csv"


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_update_leaves_the_old_index_and_keeps_its_progress(folder, index, monkeypatch, error):
    before, entries = found(index), set(index.iterdir())
    (folder / "deep" / "5.csv").write_text("other,words\nzz,zz\n")
    with monkeypatch.context() as patch:
        patch.setattr(DenseRetriever, "write_index", fail_with(error))
        with pytest.raises(type(error)):
            updated(folder, index)
    assert (found(index), set(index.iterdir())) == (before, entries)
    assert updated(folder, index).embedded == 0
    assert "deep/5.csv" not in found(index)


def test_an_index_is_lost_neither_to_another_folder_nor_to_an_empty_one(tmp_path, folder, index):
    other = shutil.copytree(folder, tmp_path / "other")
    for file in other.rglob("*.csv"):
        file.write_text(f"other,words\nzz,{file.stem}\n")
    with pytest.raises(UserError, match="another folder"):
        updated(other, index)
    with pytest.raises(UserError, match="holds other files"):
        updated(other, folder)
    away = folder.rename(tmp_path / "away")
    folder.mkdir()
    with pytest.raises(UserError, match="no readable table"):
        updated(folder, index)
    assert found(index, 1) == ["deep/5.csv"]
    (away / "deep" / "20.csv").unlink()
    report = updated(away, index)
    assert (report.tables, report.embedded, report.files_removed) == (19, 0, 1)


def test_an_update_deletes_only_what_it_wrote(folder, index, model):
    mine = [
        shutil.copytree(model, index / f"{kind}-0123456789ab") for kind in ("model", "vectors", ".partial")
    ]
    (folder / "new.csv").write_text("b\nb\n")
    assert updated(folder, index, mine[0]).embedded == 1
    twinbench.update_index(folder, index, method="bm25")
    assert all(twinbench.load_model(each, Letters) for each in mine)
    assert len([each for each in index.iterdir() if each.is_dir()]) == len(mine) + 3


def test_what_a_killed_update_left_is_cleared(folder, index, monkeypatch):
    (folder / "new.csv").write_text("b\nb\n")
    with monkeypatch.context() as patch:
        patch.setattr(catalogue.Catalogue, "publish", fail_with(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            updated(folder, index)
    assert len(list(index.glob("vectors-*"))) == 2
    updated(folder, index)
    assert len(list(index.glob("vectors-*"))) == 1


def test_a_catalogue_of_someone_else_is_left_alone(tmp_path, folder):
    (tmp_path / "shop").mkdir()
    with closing(sqlite3.connect(tmp_path / "shop" / "catalogue.sqlite")) as connection:
        connection.execute("CREATE TABLE files (name)")
    with pytest.raises(UserError, match="isn't twinbench's"):
        updated(folder, tmp_path / "shop")


@pytest.mark.parametrize(
    "pattern", ["vectors-*/vectors.npy", "vectors-*/offsets.npy", "model-*/*/state.json"]
)
@pytest.mark.parametrize("damage", ["zeroed", "removed"])
def test_damage_is_noticed_and_the_advised_command_repairs_it(folder, index, pattern, damage):
    before, [file] = found(index, 20), index.glob(pattern)
    content = file.read_bytes()
    file.unlink()
    if damage == "zeroed":
        file.write_bytes(content[: len(content) * 2 // 3].ljust(len(content), b"\0"))
    with pytest.raises(UserError, match=r"damaged\. `twinbench index`"):
        found(index)
    assert updated(folder, index).embedded == 0
    assert found(index, 20) == before


def test_a_damaged_copy_of_a_model_that_has_moved_needs_it_named(tmp_path, folder, index, model):
    next(index.glob("model-*/model.json")).write_text("{")
    moved = model.rename(tmp_path / "moved")
    with pytest.raises(UserError, match="--model"):
        updated(folder, index)
    assert updated(folder, index, moved).embedded == 0


@pytest.mark.parametrize(("table", "column"), [("readings", "reading"), ("tables", "packed")])
def test_damage_in_the_catalogue_is_repaired(folder, index, table, column):
    before = found(index, 20)
    with closing(sqlite3.connect(index / "catalogue.sqlite")) as connection, connection:
        connection.execute(f"UPDATE {table} SET {column} = zeroblob(length({column})) WHERE key % 2")
    assert updated(folder, index).embedded == 10
    assert found(index, 20) == before


@pytest.mark.parametrize("edited", ["counts.py", "letters.txt"])
def test_an_edited_plug_in_never_meets_its_old_vectors(tmp_path, folder, edited):
    (tmp_path / "counts.py").write_text(PLUG_IN)
    (tmp_path / "letters.txt").write_text("a5")
    method, index = f"{tmp_path / 'counts.py'}:Counts", tmp_path / "index"
    twinbench.update_index(folder, index, method=method)
    with pytest.raises(UserError, match="runs no code"):
        twinbench.update_index(folder, index)
    assert twinbench.update_index(folder, index, method=method).embedded == 0
    # The edit to the code changes one table's vector alone, which a few probes would miss.
    code = PLUG_IN.replace("/ 10", "/ (99 if '17' in table.rows[1] else 10)")
    (tmp_path / edited).write_text(code if edited == "counts.py" else "1a")
    with pytest.raises(UserError, match="has changed"):
        found(index, method=method)
    assert twinbench.update_index(folder, index, method=method).embedded == 20
    twinbench.update_index(folder, tmp_path / "fresh", method=method)
    assert TableIndex(index, method).search(QUERY, 20) == TableIndex(tmp_path / "fresh", method).search(
        QUERY, 20
    )


SCORER = """
import twinbench

class Scorer(twinbench.TableMethod):
    learns_from_labels = False

    def fit(self, train, validation):
        self.weight = 0.25

    def score(self, pairs):
        return [self.weight] * len(pairs)
"""


def test_an_edited_pair_scorer_never_meets_its_old_fit(tmp_path, folder, minilm):
    (tmp_path / "scorer.py").write_text(SCORER)
    method, index = f"{tmp_path / 'scorer.py'}:Scorer", tmp_path / "index"
    twinbench.update_index(folder, index, method=method)
    (tmp_path / "scorer.py").write_text(SCORER.replace("0.25", "0.5"))
    with pytest.raises(UserError, match="has changed"):
        found(index, method=method)
    twinbench.update_index(folder, index, method=method)
    assert TableIndex(index, method).search(QUERY, 1)[0].score == 0.5


def test_an_index_keeps_its_method_until_another_is_named(tmp_path, folder, minilm):
    index = tmp_path / "index"
    assert twinbench.update_index(folder, index).method == "sketch"
    assert twinbench.update_index(folder, index, method="tfidf").embedded == 20
    (folder / "new.csv").write_text("item\naaaaa\n")
    report = twinbench.update_index(folder, index)
    assert (report.method, report.embedded) == ("tfidf", 1)
    for wrong, message in (
        ({"method": "majority"}, "for questions"),
        ({"options": {"size": 1}}, "Unknown option"),
    ):
        with pytest.raises(UserError, match=message):
            twinbench.update_index(folder, index, **wrong)
    assert found(index, 1, None) == ["deep/5.csv"]


def test_escape_codes_in_names_stay_off_the_terminal(cli, tmp_path, folder):
    for name in ("a.csv", "b.csv", "c.xlsx", "d.png"):
        (folder / f"\x1b[31m{name}").write_text("item,count\naaaaa,5\n")
    index = ("--index", tmp_path / "index")
    for command in (
        ("index", folder, "--method", "bm25"),
        ("search", folder / "deep" / "5.csv"),
        ("groups",),
    ):
        status, output, errors = cli(*command, *index)
        assert (status, "[31m" in output + errors, "\x1b" in output + errors) == (0, True, False)
