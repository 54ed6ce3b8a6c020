"""Made-up questions with SQL about one small database, in the layout of Spider's files."""

import json
import random

DDL = """CREATE TABLE rivers (name TEXT, length INT, depth INT, sea_id INT REFERENCES seas (id));
CREATE TABLE seas (id INT, area INT, PRIMARY KEY (id));"""
_COLUMNS = [[-1, "*"], [0, "name"], [0, "length"], [0, "depth"], [0, "sea_id"], [1, "id"], [1, "area"]]
TABLES_JSON = [
    {
        "db_id": "geo",
        "table_names_original": ["rivers", "seas"],
        "column_names_original": _COLUMNS,
        "foreign_keys": [[4, 5]],
    }
]
_WAYS = {
    "How many rivers have a {c} over {n}?": "SELECT COUNT(*) FROM rivers WHERE {c} > {n}",
    "Name the rivers whose {c} is under {n}.": "SELECT name FROM rivers WHERE {c} < {n}",
    "List the top {n} rivers by {c}.": "SELECT name FROM rivers ORDER BY {c} DESC LIMIT {n}",
    "What is the mean {c} where the sea's area is {n}?": (
        "SELECT AVG({c}) FROM rivers JOIN seas ON rivers.sea_id = seas.id WHERE area = {n}"
    ),
}


def toy_examples(count, seed=0):
    pick, rows = random.Random(seed), []
    for number in pick.sample(range(2, 900), count):
        (question, query), blanks = (
            pick.choice(list(_WAYS.items())),
            {"c": pick.choice(["length", "depth"]), "n": number},
        )
        rows.append(
            {
                "db_id": "geo",
                "question": question.format(**blanks),
                "query": query.format(**blanks),
                "ticket": f"T{number}",
            }
        )
    return rows


def write_examples(folder, rows):
    folder.mkdir(exist_ok=True)
    (folder / "questions.json").write_text(json.dumps(rows))
    (folder / "tables.json").write_text(json.dumps(TABLES_JSON))
    return folder
