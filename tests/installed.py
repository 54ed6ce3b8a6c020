"""Uses an installed twinbench as a user would, in the current folder. `nox -s wheel` runs it."""

import json
import subprocess
import sys
from pathlib import Path

import twinbench


def command(line, *more):
    program = Path(sys.executable).with_name("twinbench")
    return subprocess.run(
        [program, *line.split(), *more], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


assert Path(twinbench.__file__).is_relative_to(sys.prefix), twinbench.__file__
Path("tables").mkdir()
Path("tables/rivers.csv").write_text("river,km\nDanube,2850\n")
Path("tables/genes.md").write_text("|gene|dose|\n|-|-|\n|TP53|low|\n")

runs = json.loads(command("run --json"))
assert {run["dataset"] for run in runs} == {"demo", "demo-patterns"}
assert Path("results/report/index.html").stat().st_size
assert command("sync").startswith("Logged 0")
assert any(row["published"] for row in json.loads(command("leaderboard --published --format json")))

command("train --method cosine --dataset demo --set vectors=random --model model")
assert not json.loads(command("compare tables/rivers.csv tables/genes.md --model model --json"))["similar"]
command("index tables --index index --model model")
assert json.loads(command("search tables/genes.md --index index --json"))[0]["table"] == "genes.md"
command("train --method majority --dataset demo-patterns --model patterns")
assert json.loads(command("match --model patterns --json", "Which river is longest?"))["accepted"]
print("The installed package works.")
