"""The folder's own store is a view: known without MLflow, and rebuilt when it can't be used."""

import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import twinbench
from twinbench.results.tracking.location import Location
from twinbench.results.tracking.logbook import Logbook

METHODS = ["jaccard", "constant"]


def draw(item, folder):
    (folder / "figure.png").write_bytes(b"")


def logbook(out, uri=None, prefix=None):
    return Logbook(Location.of(out, uri, prefix), draw, draw, strict=True)


def sync(*arguments, **named):
    book = logbook(*arguments, **named)
    book.sync()
    return book.added


def execute(database, sql):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(sql)


def outdate(database):
    execute(database, "UPDATE alembic_version SET version_num = 'cfd24bdc0731'")


def overwrite(database):
    database.write_bytes(b"not a database" * 100)


def cut(database):
    database.write_bytes(database.read_bytes()[:50_000])


def drop_a_table(database):
    execute(database, "DROP TABLE metrics")


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    out = tmp_path_factory.mktemp("logged") / "out"
    twinbench.run(METHODS, "demo", out=out)
    shutil.copytree(out, out.with_name("as-logged"))
    return out


@pytest.fixture
def out(logged):
    yield logged
    shutil.rmtree(logged)
    shutil.copytree(logged.with_name("as-logged"), logged)


def test_a_store_that_has_everything_is_left_alone_without_importing_mlflow(out):
    sync(out)
    script = f"""
import sys, twinbench
twinbench.run({METHODS}, "demo", out=sys.argv[1])
print([name for name in ("mlflow", "matplotlib") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", script, out], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


def test_a_moved_store_keeps_its_runs_with_their_notes_curves_and_artifacts(out, tmp_path):
    def contents(client):
        experiment = client.get_experiment_by_name("demo").experiment_id
        return {
            run.info.run_name: (
                run.data.params,
                run.data.tags.get("mine"),
                [point.value for point in client.get_metric_history(run.info.run_id, "roc_tpr")],
                [file.path for file in client.list_artifacts(run.info.run_id)],
            )
            for run in client.search_runs([experiment])
        }

    with Location.of(out).client() as client:
        client.set_tag(client.search_runs(["1"])[0].info.run_id, "mine", "a note")
        before = contents(client)
    moved = shutil.copytree(out, tmp_path / "moved")
    shutil.rmtree(out / "mlartifacts")
    assert sync(moved) == 0
    with Location.of(moved).client() as client:
        assert contents(client) == before
    assert all(files for *_, files in before.values())


def test_a_deleted_store_or_run_comes_back(out):
    (out / "mlflow.db").unlink()
    book = logbook(out)
    for run in twinbench.stored_runs(out):
        book.add(run)
    assert book.added == 2
    with book.location.client() as client:
        client.delete_run(client.search_runs(["1"])[0].info.run_id)
    assert sync(out) == 1


@pytest.mark.parametrize("spoil", [outdate, overwrite, cut, drop_a_table])
def test_our_own_store_is_set_aside_and_rebuilt(out, spoil, capsys):
    (out / "mlflow.db.old").write_text("an earlier one")
    spoil(out / "mlflow.db")
    spoilt = (out / "mlflow.db").read_bytes()
    assert sync(out) == 2
    assert "mlflow.db.old-2" in capsys.readouterr().err.replace("\n", "")
    assert (out / "mlflow.db.old-2").read_bytes() == spoilt
    assert (out / "mlflow.db.old").read_text() == "an earlier one"
    assert len(Location.of(out).logged()) == 3
    assert sync(out) == 0


def test_one_run_rebuilds_the_whole_store(out):
    overwrite(out / "mlflow.db")
    logbook(out).add(twinbench.stored_runs(out)[0])
    assert len(Location.of(out).logged()) == 3


def test_a_store_with_the_users_own_runs_is_never_moved(out):
    with Location.of(out).client() as client:
        client.create_run("0")
    outdate(out / "mlflow.db")
    before = (out / "mlflow.db").read_bytes()
    with pytest.raises(twinbench.UserError, match="mlflow db upgrade"):
        sync(out)
    assert (out / "mlflow.db").read_bytes() == before


@pytest.mark.parametrize(("spoil", "advice"), [(outdate, "mlflow db upgrade"), (overwrite, "intact")])
def test_a_store_that_the_user_named_is_never_moved(out, tmp_path, spoil, advice):
    theirs = shutil.copy(out / "mlflow.db", tmp_path / "theirs.db")
    spoil(theirs)
    with pytest.raises(twinbench.UserError, match=advice):
        sync(out, f"sqlite:///{theirs}", prefix="new/")
    assert [file.name for file in tmp_path.glob("theirs*")] == ["theirs.db"]


def test_a_figure_that_fails_costs_only_its_own_run(out, capsys):
    book = Logbook(
        Location.of(out, prefix="new/"), lambda run, folder: 1 / (run.result.method.name == "jaccard"), draw
    )
    book.sync()
    assert book.added == 1
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_prefix_gives_experiments_of_ones_own(out, monkeypatch):
    assert sync(out) == 0
    monkeypatch.setenv("TWINBENCH_EXPERIMENT_PREFIX", "team-a/")
    assert (sync(out), sync(out), sync(out, prefix="team-b/")) == (2, 0, 2)
    assert {name for name, _ in Location.of(out).logged()} == {"demo", "team-a/demo", "team-b/demo"}


def test_a_run_lasts_as_long_as_its_computation(out):
    with Location.of(out).client() as client:
        infos = {run.data.tags["twinbench.version"]: run.info for run in client.search_runs(["1"])}
    for result in (run.result for run in twinbench.stored_runs(out)):
        info = infos[result.id]
        assert info.end_time == pytest.approx(1000 * result.created.timestamp(), abs=1, rel=0)
        assert info.end_time - info.start_time == pytest.approx(1000 * result.seconds, abs=1)


def test_the_comparison_describes_itself_and_links_to_its_files(out):
    with Location.of(out).client() as client:
        [run] = client.search_runs(["1"], "tags.`twinbench.kind` = 'comparison'")
        files = [each.path for each in client.list_artifacts(run.info.run_id)]
    description = run.data.tags["mlflow.note.content"]
    assert "| 1 | 1–1 | jaccard |" in description
    assert "roc.png" in files
    assert all(f"/runs/{run.info.run_id}/artifacts/{name})" in description for name in files)


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (401, b"You are not authenticated.", "MLFLOW_TRACKING_TOKEN"),
        (403, b"Permission denied", "TWINBENCH_EXPERIMENT_PREFIX"),
        (403, b'{"error_code": "PERMISSION_DENIED", "message": "no"}', "TWINBENCH_EXPERIMENT_PREFIX"),
        (503, b"", "the server is up"),
    ],
)
def test_a_refusal_is_told_from_a_server_that_is_down(out, monkeypatch, status, body, advice):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with pytest.raises(twinbench.UserError, match=advice) as raised:
                sync(out, f"http://user:secret@127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
    assert "secret" not in str(raised.value)
