"""Every script and command of the guides runs as it is written, and prints what the guide shows.

`nox -s guides` runs this with an unpinned install. Each guide is followed in an empty folder.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.servers import PASSWORD, postgres_cluster, require, s3_server

pytestmark = pytest.mark.guides

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
BLOCK = re.compile(r"(?:Save this as `(\S+)`[^\n]*\n\n)?```(\w*)\n(.*?)```", re.DOTALL)
COMMAND_STARTS = ("twinbench ", "python ", "cat ")


def run(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | {"PATH": path, "COLUMNS": "200"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(script, done.stdout, sep="\n")
    assert done.returncode == 0
    return done.stdout


def follow(text, folder):
    steps, _, example_data = text.partition("\n## Example data\n")
    blocks = BLOCK.findall(example_data + steps)
    assert blocks
    for file, language, block in blocks:
        if file:
            (folder / file).write_text(block)
        elif language == "python":
            (folder / "script.py").write_text(block)
            run("python script.py", folder)
        elif block.startswith("$ "):
            command, _, shown = block.removeprefix("$ ").partition("\n")
            assert run(command, folder).split() == shown.split()
        elif block.startswith(COMMAND_STARTS):
            run(block, folder)
        else:
            assert "twinbench" not in block, "a block of commands would be passed over"


@pytest.mark.parametrize(
    "guide", sorted({page.stem for page in GUIDES.glob("*.md")} - {"new-method", "databases-and-stores"})
)
def test_a_guide_with_its_own_data(guide, tmp_path):
    follow((GUIDES / f"{guide}.md").read_text(), tmp_path)


def test_the_guide_to_a_new_method(tmp_path, mirror):
    found = {}
    for section in (GUIDES / "new-method.md").read_text().split("\n## "):
        if "```" in section:
            follow(section, tmp_path)
        for file in re.findall(r"`((?:figures|tables)/\S+)`", section):
            found[file] = (tmp_path / "results" / "report" / file).is_file()
    assert set(found.values()) == {True}, found


def test_the_guide_to_databases_and_stores(tmp_path, monkeypatch):
    with postgres_cluster() as port, s3_server() as store:
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
        address = f"owner@127.0.0.1:{port}/postgres"
        with require("psycopg").connect(f"postgresql://{address}") as database:
            database.execute("CREATE TABLE orders AS SELECT 100 AS id, 'Firm 1' AS supplier")
        store.mkdir("exports")
        store.pipe("exports/2024/firms.csv", b"firm,town\nFirm 1,Hull\nFirm 2,Rye\n")
        text = (GUIDES / "databases-and-stores.md").read_text()
        follow(text.replace("ann@localhost/shop", address), tmp_path)
