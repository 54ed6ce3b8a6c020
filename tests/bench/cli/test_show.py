import json
import os
import subprocess
import sys
from zipfile import ZipFile

from typer.testing import CliRunner

from twinbench.cli.show import app


def show(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_every_cell_of_a_wide_table_is_shown(tmp_path):
    rows = [[f"{kind}{number:02}" for number in range(30)] for kind in ("column", "value")]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, rows)))
    assert {*rows[0], *rows[1]} <= set(show(tmp_path / "t.csv").stdout.split())


def test_a_guessed_encoding_is_named_and_can_be_overridden(tmp_path):
    (path := tmp_path / "t.csv").write_text("Stadt\nMünchen", encoding="cp1252")
    assert "Guessed the encoding windows-1252" in show(path).stdout
    assert json.loads(show(path, "--json").stdout)[0]["guessed_encoding"] == "windows-1252"
    given = json.loads(show(f"{path}#1", "--json", "--encoding", "cp1251").stdout)
    assert given == [{"caption": "", "rows": [["Stadt"], ["Mьnchen"]]}]


def test_each_file_of_an_archive_has_its_own_guess(tmp_path):
    with ZipFile(path := tmp_path / "exports.zip", "w") as archive:
        archive.writestr("german.csv", "Stadt\nMünchen".encode("cp1252"))
        archive.writestr("new/german.csv", "Stadt\nMünchen".encode())
        archive.writestr("russian.csv", "Город\nНижний Новгород\nМосква".encode("cp1251"))
    tables = json.loads(show(path, "--json").stdout)
    assert {table["name"]: table.get("guessed_encoding") for table in tables} == {
        "german.csv": "windows-1252",
        "new/german.csv": None,
        "russian.csv": "windows-1251",
    }


def test_cells_of_any_script_are_printed_under_an_ascii_locale(tmp_path):
    (tmp_path / "towns.csv").write_text("town,km\nMalmö,3\n東京,4\n", encoding="utf-8")
    command = [sys.executable, "-P", "-m", "twinbench", "show", tmp_path / "towns.csv"]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.run(command, env=os.environ | locale, check=True, capture_output=True).stdout
    assert {"Malmö", "東京"} <= set(printed.decode().split())
