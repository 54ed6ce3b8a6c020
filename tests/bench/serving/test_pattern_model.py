import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict

import pandas as pd
import pytest
from langchain_core.prompts import FewShotPromptTemplate, PromptTemplate

import twinbench
from support.toy_sql import DDL, TABLES_JSON, toy_examples, write_examples
from twinbench.serving.langchain import PatternExampleSelector

ROWS = toy_examples(120)
ASKED = "How many rivers have a depth over 5000?"
NEW = {"question": "Count the rivers of each sea.", "query": "SELECT sea_id, COUNT(*) FROM rivers GROUP BY 1"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("sql")
    options = {"vectors": "random", "dimensions": 24, "hidden": 16, "epochs": 4}
    twinbench.train("sps-plus", write_examples(root / "data", ROWS), root / "model", options=options)
    return root / "model"


@pytest.fixture
def model(folder):
    return twinbench.load_model(folder)


def test_every_example_is_kept_and_comes_back_with_its_columns(model):
    for row, answer in zip(ROWS, model.match([row["question"] for row in ROWS]), strict=True):
        expected = {"text": row["question"], "sql": row["query"], "db_id": "geo", "ticket": row["ticket"]}
        assert answer.examples == [expected | {"distance": answer.distance}]
    assert len(model.match(ASKED, k=10**9).examples) == len(ROWS)


def test_the_command_gives_k_examples_for_each_question(folder, cli):
    status, output, _ = cli("match", ASKED, "???", "--model", folder, "-k", 5, "--json")
    first, second = json.loads(output)
    assert status == 0
    assert [each["sql"][:15] for each in first["examples"][:2]] == ["SELECT COUNT(*)"] * 2
    assert len({each["text"] for each in first["examples"]}) == 5
    assert (second["accepted"], second["examples"]) == (False, [])
    assert first["examples"][4]["sql"] in cli("match", ASKED, "--model", folder, "-k", 5)[1]


def test_matching_imports_no_torch(folder):
    code = f"import sys, twinbench; twinbench.load_model({str(folder)!r}).match('Who?'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "pandas", "sklearn", "sqlglot"} & set(loaded.split())


def test_a_schema_is_the_models_own_or_given(model, tmp_path):
    other = {"db_id": "shop", "table_names": ["orders"], "column_names": [[0, "price"]]}
    (tmp_path / "tables.json").write_text(json.dumps([other, *TABLES_JSON]))
    own = model.match(ASKED)
    assert model.match(ASKED, schema=tmp_path / "tables.json") == own
    assert model.match(ASKED, schema=DDL).distance == own.distance
    assert model.match(ASKED, schema=tmp_path / "tables.json", database="shop").distance != own.distance


def test_a_file_whose_name_looks_like_ddl_is_read(model, tmp_path):
    file = tmp_path / "create tables (1).sql"
    file.write_text(DDL)
    assert model.match(ASKED, schema=str(file)) == model.match(ASKED, schema=DDL)


def test_examples_are_added_from_the_home_folder(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    pd.DataFrame([NEW]).to_csv(tmp_path / "more.csv", index=False)
    assert model.add("~/more.csv") == 1


@pytest.mark.parametrize("prefix", ["", "sqlite:///"])
def test_a_schema_is_read_from_the_database_itself(model, folder, tmp_path, cli, prefix):
    with closing(sqlite3.connect(tmp_path / "live.sqlite")) as database:
        database.executescript(DDL)
    status, output, _ = cli(
        "match", ASKED, "--model", folder, "--schema", f"{prefix}{tmp_path}/live.sqlite", "--json"
    )
    assert (status, json.loads(output)) == (0, asdict(model.match(ASKED)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"question": 7}, "must be text, not int"),
        ({"question": ["a", None]}, "must be text, not NoneType"),
        ({"question": "a", "k": 0}, "at least 1"),
        ({"question": "a", "database": "gio"}, "Did you mean 'geo'"),
        ({"question": "a", "schema": "absent.sql"}, "absent.sql"),
    ],
)
def test_mistakes_are_named(model, arguments, message):
    with pytest.raises(twinbench.UserError, match=message):
        model.match(**arguments)


def test_examples_are_added_without_training_and_kept(model, tmp_path, cli):
    model.save(tmp_path / "model")
    pd.DataFrame([NEW]).to_csv(tmp_path / "more.csv", index=False)
    (tmp_path / "model" / ".DS_Store").write_text("mine")
    for added in (1, 0):
        output = cli("add", tmp_path / "more.csv", "--model", tmp_path / "model", "--json")[1]
        assert json.loads(output) == {"added": added, "examples": len(ROWS) + 1}
    assert (tmp_path / "model" / ".DS_Store").read_text() == "mine"
    grown = twinbench.load_model(tmp_path / "model")
    assert grown.match("Count the rivers of every sea.").examples[0]["sql"] == NEW["query"]
    assert grown.match(ASKED).nearest == model.match(ASKED).nearest


def test_sql_is_printed_with_its_lines(model, tmp_path, cli):
    model.add({"question": "Name the seas.", "query": "SELECT name -- all\nFROM seas"})
    model.save(tmp_path / "model")
    assert "-- all\n   FROM seas" in cli("match", "Name the seas.", "--model", tmp_path / "model")[1]


def test_a_bad_example_adds_nothing(model):
    with pytest.raises(twinbench.UserError, match=r"line 2: .*SQL"):
        model.add(pd.DataFrame([NEW, {"question": "Oops", "query": "SELECT FROM WHERE ("}]))
    with pytest.raises(twinbench.UserError, match="Label examples as those"):
        model.add({"text": "Oops", "pattern": "count"})
    assert len(model.known) == len(ROWS)


def test_a_langchain_prompt_gets_its_examples(folder):
    selector = PatternExampleSelector(folder, k=2)
    prompt = FewShotPromptTemplate(
        example_selector=selector,
        example_prompt=PromptTemplate.from_template("Q: {input}\nSQL: {query}"),
        suffix="{dialect} Q: {input}",
        input_variables=["input", "dialect"],
    )
    assert prompt.format(input=ASKED, dialect="sqlite").count("SQL: SELECT COUNT(*) FROM rivers WHERE") == 2
    selector.add_example({"input": NEW["question"], "query": NEW["query"]})
    assert prompt.format(input=NEW["question"], dialect="").startswith(
        f"Q: {NEW['question']}\nSQL: {NEW['query']}"
    )


def test_braces_reach_a_langchain_prompt_as_they_are(folder):
    selector, sql = PatternExampleSelector(folder, k=1, escape_braces=True), "SELECT a FROM b WHERE c = '{d}'"
    selector.add_example({"question": "Which {e}?", "query": sql})
    example = PromptTemplate.from_template("{question} {query}")
    prompt = FewShotPromptTemplate(
        example_selector=selector, example_prompt=example, suffix="{question}", input_variables=["question"]
    )
    assert prompt.format(question="Which {e}?") == f"Which {{e}}? {sql}\n\nWhich {{e}}?"


def test_constituents_are_added_by_name():
    model = twinbench.train("bm25-nn", "demo-patterns")
    pattern = {name: f"new {name}" for name in model.record.constituents}
    model.add({"text": "zebra crossings"} | {f"pattern_{name}": value for name, value in pattern.items()})
    assert model.known[-1].pattern == tuple(pattern.values())
    assert model.match("zebra").nearest == "zebra crossings"
