import hashlib
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from support.upstream import serve, write_tar
from twinbench.core.errors import UserError
from twinbench.datasets import download
from twinbench.datasets.download import RemoteFile, archive_members, fetch

CONTENT = b"rivers,lakes\n" * 20_000


@pytest.fixture
def server(empty_cache, monkeypatch):
    monkeypatch.delenv("TWINBENCH_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve({"/water.csv": CONTENT}) as server:
        yield server


@pytest.fixture
def source(server):
    return RemoteFile("water", "water.csv", f"{server.url}/water.csv", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def target(empty_cache):
    return empty_cache / "downloads" / "water" / "water.csv"


def refusal(*sources):
    with pytest.raises(UserError) as caught:
        fetch(*sources)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_concurrent_commands_download_once(server, source, target):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fetch, [source] * 4)) == [[target]] * 4
    assert target.read_bytes() == CONTENT
    assert server.asked == ["/water.csv"]


@pytest.mark.parametrize(
    ("served", "cuts_off", "cause"),
    [(CONTENT[:-1] + b"!", False, "damaged"), (CONTENT, True, "cut off"), (None, False, "404")],
    ids=["damaged", "cut-off", "gone"],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(
    server, source, target, served, cuts_off, cause
):
    server.files["/water.csv"], server.cuts_off = served, cuts_off
    assert cause in refusal(source)
    assert [path for path in target.parent.iterdir() if path.suffix != ".lock"] == []
    server.files["/water.csv"], server.cuts_off = CONTENT, False
    assert fetch(source) == [target]


def test_without_a_network_every_missing_file_is_named_and_can_be_put_there(source, target):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        first = replace(source, url=f"http://127.0.0.1:{closed_port.getsockname()[1]}/water.csv")
        second = replace(first, name="more.csv", url=first.url.replace("water", "more"))
        message = refusal(first, second)
        assert "no network" in message
        assert f"{first.url} as {target}" in message
        assert f"{second.url} as {target.with_name('more.csv')}" in message
        target.write_bytes(CONTENT)
        assert fetch(first) == [target]


def test_a_silent_server_is_given_up_on(source, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "can't be reached" in refusal(
            replace(source, url=f"http://127.0.0.1:{silent.getsockname()[1]}/")
        )


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=waits.append))
    return waits


def test_a_busy_server_is_asked_again_when_it_says(server, source, target, waits):
    in_a_minute = formatdate(time.time() + 60, usegmt=True)
    server.refusals += [(429, "7"), (503, None), (503, "soon"), (429, in_a_minute)]
    assert fetch(source) == [target]
    assert waits == [7, 2, 4, pytest.approx(50, abs=10)]


@pytest.mark.parametrize(
    ("refusals", "cause", "asked"),
    [
        ([(503, None)] * 9, "503 (it is busy) on each of 5 attempts", 5),
        ([(429, "3600")], "429, and asks for a wait of 60 minutes", 1),
        ([(403, "1")], "the server answered 403", 1),
    ],
)
def test_asking_again_has_an_end(server, source, waits, refusals, cause, asked):
    server.refusals += refusals
    assert cause in refusal(source)
    assert (len(server.asked), len(waits)) == (asked, asked - 1)


def test_an_untrusted_certificate_is_named_and_can_be_trusted(source, target, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    command = [
        "openssl",
        *options.split(),
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serve({"/water.csv": CONTENT}, tls) as server:
        secure = replace(source, url=f"{server.url}/water.csv")
        assert "certificate isn't trusted (self" in refusal(secure)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert fetch(secure) == [target]


def test_a_proxy_that_refuses_or_is_down_is_named_without_its_password(server, source, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    secure = replace(source, url=source.url.replace("http", "https"))
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        ports = {
            server.server_port: "the proxy answered 407",
            closed_port.getsockname()[1]: "the proxy can't",
        }
        for port, cause in ports.items():
            monkeypatch.setenv("https_proxy", f"http://name:hidden@127.0.0.1:{port}")
            message = refusal(secure)
            assert cause in message
            assert "hidden" not in message


def test_a_wrong_file_put_there_is_refused_and_kept(source, target):
    target.parent.mkdir(parents=True)
    target.write_bytes(b"something else")
    assert f"{target} is damaged" in refusal(source)
    assert target.read_bytes() == b"something else"


def test_a_mirror_replaces_downloading(server, source, tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_MIRROR", str(tmp_path))
    copy = tmp_path / "water" / "water.csv"
    assert f"{copy} is missing" in refusal(source)
    copy.parent.mkdir()
    copy.write_bytes(CONTENT[:-1])
    assert "damaged" in refusal(source)
    copy.write_bytes(CONTENT)
    assert fetch(source) == [copy]
    assert fetch(replace(source, name="water.txt", other_names=("water.csv",))) == [copy]
    assert server.asked == []


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_a_cut_off_archive_does_not_match(tmp_path, suffix):
    archive = write_tar(tmp_path / f"water.tar.{suffix}", {"water.csv": CONTENT})
    source = RemoteFile(
        "water", archive.name, "", "water.csv", lambda path: next(archive_members(path, bool))[0]
    )
    assert source.matches(archive)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    assert not source.matches(archive)
