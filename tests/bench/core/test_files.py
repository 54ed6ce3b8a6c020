import subprocess
import sys
from pathlib import Path

import pytest

from twinbench.core.files import atomic_file, atomic_folder, is_draft, sweep_drafts


def test_the_working_directory_stays_itself_and_keeps_its_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    Path("ours.json").write_text("old")
    with atomic_folder(Path()) as draft:
        (draft / "ours.json").write_text("new")
    assert {file.name: file.read_text() for file in Path().iterdir()} == {
        "notes.txt": "mine",
        "ours.json": "new",
    }


@pytest.mark.parametrize("name", ["new", "."])
def test_a_failed_write_leaves_nothing(tmp_path, name):
    def write():
        with atomic_folder(tmp_path / name) as draft:
            (draft / "half").touch()
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        write()
    assert not list(tmp_path.iterdir())


def test_only_a_killed_writers_draft_is_swept(tmp_path):
    script = (
        "import os, sys, pathlib; from twinbench.core.files import atomic_folder\n"
        "with atomic_folder(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-P", "-c", script, tmp_path / "killed"], check=True)
    [left] = tmp_path.iterdir()
    assert is_draft(left)
    (tmp_path / ".partial-notes").mkdir()
    with atomic_file(tmp_path / "live") as draft:
        draft.touch()
        sweep_drafts(tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == [".partial-notes", "live"]
