"""Downloads, from a stand-in for the hub on the loopback interface."""

import hashlib
import json
import os
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

import twinbench
from support.tiny_encoders import write_encoder
from twinbench.core.errors import UserError
from twinbench.methods.encoders import hub, loading, minilm
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder

NAME, COMMIT = "owner/tiny", "c0" * 20


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append((self.command, path))
        status, content = 200, b""
        file = server.folder / path.split("/", 5)[-1]
        if server.refusals.get(self.command):
            status = server.refusals[self.command].pop()
        elif path.startswith(f"/api/models/{NAME}/tree/"):
            files = (each for each in server.folder.rglob("*") if each.is_file())
            names = [each.relative_to(server.folder).as_posix() for each in files]
            content = json.dumps(
                [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]
            ).encode()
        elif path.startswith(f"/{NAME}/resolve/") and file.is_file():
            content = file.read_bytes()
        else:
            status = 404
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_GET = do_HEAD = do_CONNECT = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, empty_cache, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.folder, server.requests, server.refusals = write_encoder(tmp_path / "served", dense=True), [], {}

    def point_at(scheme):
        endpoint = f"{scheme}://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    def start():
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    server.point_at, server.start = point_at, start
    point_at("http")
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(hub, "_WAIT_SECONDS", (0, 0, 0))
    forget_encoders()
    huggingface_hub.close_session()
    yield server
    huggingface_hub.close_session()
    server.server_close()


@pytest.fixture
def running(server):
    yield server.start()
    server.shutdown()


def forget_encoders():
    loading._encoder.cache_clear()
    loading.load_tokenizer.cache_clear()


def failure(name=NAME):
    with pytest.raises(UserError) as caught:
        load_encoder(name)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_model_is_downloaded_once_and_then_needs_no_network(running):
    assert load_encoder(NAME).dimensions == 5
    running.requests.clear()
    forget_encoders()
    assert encoder_inputs(NAME) == encoder_inputs(f"{NAME}@{COMMIT}") == {"encoder": f"{NAME}@{COMMIT}"}
    assert load_encoder(NAME).dimensions == 5
    assert running.requests == []


def test_half_a_download_is_completed(running):
    load_encoder(NAME)
    forget_encoders()
    shutil.rmtree(hub.snapshot_folder(NAME, COMMIT) / "2_Dense")
    assert load_encoder(NAME).dimensions == 5


def test_no_weights_are_fetched_for_an_architecture_that_we_lack(running):
    (running.folder / "config.json").write_text('{"model_type": "t5"}')
    assert "architecture 't5'" in failure()
    assert not [path for _, path in running.requests if path.endswith("safetensors")]


@pytest.mark.parametrize("refusals", [{"HEAD": [429, 503]}, {"GET": [503, 503]}])
def test_a_busy_hub_is_asked_again(running, refusals):
    running.refusals = {command: list(statuses) for command, statuses in refusals.items()}
    assert load_encoder(NAME).dimensions == 5
    assert not any(running.refusals.values())


def test_a_hub_that_stays_busy_is_called_busy(running):
    running.refusals = {"HEAD": [429] * 9}
    assert "still busy (HTTP 429)" in failure()
    assert len(running.requests) == 4


def test_a_wrong_name_is_not_retried(running):
    assert "Check the name" in failure("owner/absent")
    assert len(running.requests) == 1
    assert "neither a folder nor a name" in failure("my models/tiny")


def test_a_refusing_proxy_is_named(running, monkeypatch):
    running.point_at("https")
    running.refusals = {"CONNECT": [407]}
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{running.server_port}")
    assert "the proxy refused" in failure()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_is_named(server, tmp_path):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    subprocess.run(
        [*command.split(), "-keyout", "key", "-out", "pem"], cwd=tmp_path, check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "pem", tmp_path / "key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.point_at("https")
    server.start()
    try:
        assert "certificate of 127.0.0.1 isn't trusted" in failure()
    finally:
        server.shutdown()


@pytest.fixture
def vocabulary(minilm):
    return (minilm.layout.folder / "vocab.txt").read_bytes()


def test_without_a_network_the_advice_works(vocabulary, server):
    server.server_close()
    with pytest.raises(UserError, match=r"no connection.*get vocab\.txt and model\.safetensors") as caught:
        minilm.minilm_file("vocab.txt")
    folder = server.folder / str(caught.value).rpartition("put them in ")[2].removesuffix(".")
    folder.mkdir(parents=True)
    (folder / "vocab.txt").write_bytes(vocabulary[:-10])
    with pytest.raises(UserError, match="damaged or cut off"):
        minilm.minilm_file("vocab.txt")
    (folder / "vocab.txt").write_bytes(vocabulary)
    assert minilm.minilm_file("vocab.txt") == folder / "vocab.txt"


def test_a_model_opens_with_its_own_revision_after_the_branch_has_moved(server, tmp_path):
    server.start()
    before = load_encoder(NAME).identity
    twinbench.train("encoder", "demo", tmp_path / "model", options={"encoder": NAME})
    snapshot, moved = hub.snapshot_folder(NAME, COMMIT), "d1" * 20
    write_encoder(snapshot.with_name(moved), seed=1)
    (snapshot.parents[1] / "refs" / "main").write_text(moved)
    assert load_encoder(NAME).identity.revision == moved
    assert load_encoder(NAME, before.digest).identity == before
    model = twinbench.load_model(tmp_path / "model")
    assert (model.method.config.encoder, model.method.encoder.identity) == (f"{NAME}@{COMMIT}", before)
