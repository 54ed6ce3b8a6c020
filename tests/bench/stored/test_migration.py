"""An index of format 2 survives whatever happens around its migration."""

import errno
import shutil
import tarfile
from pathlib import Path

import pytest

import twinbench

QUERY = twinbench.Table.of([["rivers", "size"], ["Danube", "2.5"]])


@pytest.fixture
def index(tmp_path):
    """Its source is gone."""
    with tarfile.open(Path(__file__).with_name("version-2.tar.xz")) as archive:
        members = [each for each in archive if "indexes/bm25" in each.name]
        archive.extractall(tmp_path, members, filter="data")
    return tmp_path / "indexes" / "bm25"


def contents(index):
    return {each: each.read_bytes() for each in index.rglob("*") if each.is_file()}


def answers(index):
    groups = [sorted(group.tables) for group in twinbench.groups(index, jobs=1)]
    return twinbench.TableIndex(index).search(QUERY), groups


def test_a_read_only_index_answers_as_a_migrated_one_and_stays_as_it_is(index, tmp_path):
    migrated = shutil.copytree(index, tmp_path / "migrated")
    twinbench.TableIndex(migrated)
    before = contents(index)
    index.chmod(0o555)
    hits, groups = answers(index)
    index.chmod(0o755)
    assert (hits, groups) == answers(migrated)
    assert ["copy.csv", "rivers0.csv"] in groups
    assert contents(index) == before


def test_a_failed_migration_loses_nothing_and_the_next_leaves_nothing_behind(index, monkeypatch):
    def full_disk(folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(index)
    with monkeypatch.context() as patch:
        patch.setattr("twinbench.serving.index.building.checksums", full_disk)
        with pytest.raises(OSError, match="No space"):
            twinbench.TableIndex(index)
    assert before.items() <= contents(index).items()
    assert twinbench.TableIndex(index).search(QUERY)
    kinds = sorted(each.name.partition("-")[0] for each in index.iterdir() if each.name != ".lock")
    assert kinds == ["catalogue.sqlite", "model", "names", "vectors"]
