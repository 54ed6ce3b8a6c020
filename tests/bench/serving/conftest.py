import shutil

import pytest

import twinbench
from support.toy import Letters


@pytest.fixture
def folder(tmp_path):
    """Twenty tables, each with one letter more."""
    (tmp_path / "tables" / "deep").mkdir(parents=True)
    for size in range(1, 21):
        (tmp_path / "tables" / "deep" / f"{size}.csv").write_text(f"item,count\n{'a' * size},{size}\n")
    return tmp_path / "tables"


@pytest.fixture(scope="session")
def letters_model(tmp_path_factory):
    model = tmp_path_factory.mktemp("letters") / "model"
    twinbench.train(Letters, "demo", model)
    return model


@pytest.fixture
def model(tmp_path, letters_model):
    return shutil.copytree(letters_model, tmp_path / "model")


@pytest.fixture
def index(tmp_path, folder, model):
    assert twinbench.update_index(folder, tmp_path / "index", model, method=Letters).embedded == 20
    return tmp_path / "index"
