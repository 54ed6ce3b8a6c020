"""A saved model goes through MLflow's registry and its server as it is."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import pytest
import requests

import twinbench
from support.toy_sql import toy_examples, write_examples

ASKED = "How many rivers have a depth over 5000?"
FIRST, SECOND = "river,km\nDanube,2850\n", "river,km\nRhine,1230\n"


@contextmanager
def served(model_uri, **environment):
    """Yields a function that posts a request to `mlflow models serve`, on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", model_uri, "--env-manager", "local"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    server = subprocess.Popen(command, env=os.environ | environment | {"PATH": path}, start_new_session=True)
    session = requests.Session()
    session.trust_env = False
    try:
        for _ in range(900):
            assert server.poll() is None
            try:
                session.get(f"http://127.0.0.1:{port}/ping", timeout=60)
                break
            except requests.ConnectionError:
                time.sleep(0.2)
        yield lambda request: session.post(f"http://127.0.0.1:{port}/invocations", json=request, timeout=60)
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_a_registered_pattern_model_is_served(tmp_path):
    from mlflow import MlflowClient

    model = twinbench.train(
        "bm25-nn", write_examples(tmp_path / "data", toy_examples(40)), tmp_path / "model"
    )
    store = f"sqlite:///{tmp_path}/registry.db"
    client = MlflowClient(store, store)
    client.create_registered_model("selector")
    client.create_model_version("selector", (tmp_path / "model").as_uri())
    with served("models:/selector/1", MLFLOW_TRACKING_URI=store) as post:
        answer = post({"dataframe_records": [{"question": ASKED}], "params": {"k": 3}})
        assert answer.json() == {"predictions": [asdict(model.match(ASKED, 3))]}
        by_column = post({"inputs": {"question": [ASKED, ASKED]}, "params": {"k": 3}})
        assert by_column.json()["predictions"] == answer.json()["predictions"] * 2
        mistake = post({"dataframe_records": [{"question": ASKED, "database": "gio"}]})
        assert mistake.status_code == 400
        assert "Did you mean 'geo'" in mistake.text


def test_a_table_model_is_served_and_reads_no_file_that_a_request_names(tmp_path):
    model = twinbench.train("jaccard", "demo", tmp_path / "model")
    for name, text in {"a.csv": FIRST, "b.csv": SECOND}.items():
        (tmp_path / name).write_text(text)
    expected = model.compare(tmp_path / "a.csv", tmp_path / "b.csv")
    with served(str(tmp_path / "model")) as post:
        [answer] = post({"dataframe_records": [{"first": FIRST, "second": SECOND}]}).json()["predictions"]
        by_path = post({"dataframe_records": [{"first": str(tmp_path / "a.csv"), "second": SECOND}]})
    assert (answer["score"], answer["relation"]) == (pytest.approx(expected.score), expected.relation)
    assert '"left": "km"' not in by_path.text
