"""Uses an installed twinbench as a user would, in the current folder. `nox -s newest` runs it."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import twinbench


def command(line, *more):
    program = Path(sys.executable).with_name("twinbench")
    return subprocess.run(
        [program, *line.split(), *more], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


assert Path(twinbench.__file__).is_relative_to(sys.prefix), twinbench.__file__
Path("tables").mkdir()
Path("tables/rivers.csv").write_text("river,km\nDanube,2850\nRhine,1230\n")
Path("tables/genes.md").write_text("|gene|dose|\n|-|-|\n|TP53|low|\n")

runs = json.loads(command("run --json"))
assert {run["dataset"] for run in runs} >= {"demo", "demo-lake", "demo-columns", "demo-patterns"}
assert Path("results/report/index.html").stat().st_size
assert command("sync").startswith("Logged 0")
assert any(row["published"] for row in json.loads(command("leaderboard --published --format json")))

assert "overall" in command("leaderboard --published --overall")

# Compare a new method
Path("mine.py").write_text(
    "import twinbench\nclass Width(twinbench.TableMethod):\n    'Equal widths.'\n"
    "    def score(self, pairs):\n        return [len(a.header) == len(b.header) for a, b in pairs]\n"
)
command("run --method mine.py:Width --dataset demo --label Width --out mine")
command("run --method jaccard --dataset demo --out mine")
assert 0 <= json.loads(command("versus Width jaccard --dataset demo --out mine --json"))["p"] <= 1
if os.environ.get("TWINBENCH_MIRROR"):  # only a real corpus has published rows
    command("run --method mine.py:Width --dataset pmc --label Width --out mine")
    assert json.loads(command("versus Width hybrid --dataset pmc --published --out mine --json"))["p"] < 0.01
    command("report --published --out mine")
    table = Path("mine/report/tables/pmc-disjoint.tex").read_text()
    assert "Width" in table
    assert "hybrid" in table
    command("submit --to width --out mine --trained-on Nothing --code https://example.org/width")
    assert "--dataset pmc" in Path("width/card.toml").read_text()
    assert len(list(Path("width/reported/pmc").glob("*.json"))) == 1
    [card] = json.loads(command("run --method tabsim --dataset arxiv --set epochs=1 --out card --json"))
    assert card["metrics"]["auc"] > 0.5
    command("run --method majority --dataset bird --out bird")
    command("submit --to majority --out bird --trained-on Nothing --code https://example.org/majority")

# Choose a method, and use it
command("train --method cosine --dataset demo --set vectors=random --model model")
assert not json.loads(command("compare tables/rivers.csv tables/genes.md --model model --json"))["similar"]

# Search a lake
Path("tables/copy.csv").write_text("km;river\n1230;Rhine\n2850;Danube\n")
command("index tables --index index")
assert json.loads(command("search tables/rivers.csv --index index --json"))[0]["table"] == "copy.csv"
[group] = json.loads(command("groups --index index --page groups.html --json"))
assert (group["relation"], sorted(group["tables"])) == ("duplicate", ["copy.csv", "rivers.csv"])
assert json.loads(command("search --text Danube --index index --json"))[0]["table"] in group["tables"]

# Match and stack columns
Path("more.csv").write_text("length in km,river name\n1094,Elbe\n")
matches = json.loads(command("compare tables/rivers.csv more.csv --json"))["columns"]
assert {match["left"]: match["right"] for match in matches} == {"river": "river name", "km": "length in km"}
command("stack tables/rivers.csv more.csv --to all.csv")
assert twinbench.read_tables("all.csv")[0].rows[-1] == ("Elbe", "1094", "more.csv")

# Search a database
with closing(sqlite3.connect("atlas.sqlite")) as database:
    database.executescript("CREATE TABLE rivers (river, km); INSERT INTO rivers VALUES ('Danube', 2850)")
assert json.loads(command("index atlas.sqlite --index atlas --json"))["tables"] == 1

# Pick examples for SQL
command("train --method bm25-nn --dataset demo-patterns --model patterns")
answer = json.loads(command("match --model patterns -k 3 --json", "What is the highest count?"))
assert len(answer["examples"]) == 3
removed = json.loads(command("remove --model patterns --json", answer["examples"][0]["text"]))
assert removed["removed"] >= 1
print("The installed package works.")
