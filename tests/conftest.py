import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Tests must never reach the tracking server of whoever runs them.
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def mirror():
    """Ask for this in a test that reads a real corpus."""
    if not os.environ.get("TWINBENCH_MIRROR"):
        pytest.skip("reads a real corpus: set TWINBENCH_MIRROR to a folder that holds the corpora")
    return Path(os.environ["TWINBENCH_MIRROR"])


@pytest.fixture(scope="session")
def minilm():
    """Ask for this in a test that needs the pretrained encoder."""
    from twinbench.core.errors import UserError
    from twinbench.methods.encoders.loading import load_encoder

    try:
        return load_encoder()
    except UserError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"needs the MiniLM weights: {error}")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def cli(monkeypatch, capfd):
    """The command line, in this process: returns (exit status, standard output, standard error)."""
    from twinbench.cli import main

    def call(*arguments):
        capfd.readouterr()
        monkeypatch.setattr("sys.argv", ["twinbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code or 0, *capfd.readouterr())

    return call


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """Tells how often support.toy.Overlap has been fitted, in any process."""
    log = tmp_path / "fits.log"
    log.touch()
    monkeypatch.setenv("TOY_FITS", str(log))
    return lambda: len(log.read_text().split())
