import json
from collections import Counter

import pytest

from support.toy_sql import DDL, TABLES_JSON, toy_examples, write_examples
from twinbench.core.errors import UserError
from twinbench.datasets.folder import FolderDataset
from twinbench.tasks.patterns.splits import folds
from twinbench.tasks.patterns.sql import CONSTITUENTS, structure_of
from twinbench.tasks.patterns.task import TASK
from twinbench.tasks.patterns.types import NO_ANSWER


def load(tmp_path, text, name="questions.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return FolderDataset(tmp_path).load()


def test_questions_are_split_whatever_their_order(tmp_path):
    rows = [f"How long is river {number}?,p{number % 3}" for number in range(100)]
    corpus = load(tmp_path, "\n".join(["Text,Pattern", *rows]))
    assert Counter(question.part for question in corpus.questions) == {"train": 70, "dev": 15, "test": 15}
    assert load(tmp_path, "\n".join(["text,pattern", *reversed(rows)])).fingerprint == corpus.fingerprint


def test_a_corrected_table_column_or_database_makes_earlier_results_stale(tmp_path):
    rows = [f"Question {n}?,SELECT km FROM rivers WHERE id = {n} LIMIT 1,atlas" for n in range(20)]
    last_rows = [
        "Which?,SELECT name FROM rivers,atlas",
        "Which?,SELECT source FROM rivers,atlas",
        "Which?,SELECT name FROM lakes,atlas",
        "Which?,SELECT name FROM rivers,maps",
    ]
    corpora = [load(tmp_path, "\n".join(["text,sql,database", *rows, last])) for last in last_rows]
    assert len({corpus.questions[-1].skeleton for corpus in corpora}) == 1
    assert len({corpus.fingerprint for corpus in corpora}) == len(last_rows)


def test_a_question_typed_another_way_stays_on_the_same_side(tmp_path):
    rows = [
        f"{text},p{number % 3}" for number in range(50) for text in (f"What's {number}?", f"what’s  {number}")
    ]
    parts = [question.part for question in load(tmp_path, "\n".join(["text,pattern", *rows])).questions]
    assert parts[::2] == parts[1::2]


def test_dev_is_cut_from_train_by_group(tmp_path):
    rows = [f"q{n},p{n % 2},{'Test' if n < 10 else 'train'},g{n // 2}" for n in range(50)]
    parts = [each.part for each in load(tmp_path, "\n".join(["text,pattern,split,group", *rows])).questions]
    assert parts[:10] == ["test"] * 10
    assert Counter(parts[10:]) == {"train": 34, "dev": 6}
    assert parts[::2] == parts[1::2]


def test_given_splits_and_constituents_are_kept(tmp_path):
    rows = [("a", "COUNT.", 1, "train"), ("b", "", 2, "Validation"), ("c", "count", 0, "test")]
    keys = ("text", "pattern_operation", "pattern_conditions", "split")
    text = "\n".join(json.dumps(dict(zip(keys, row, strict=True))) for row in rows)
    corpus = load(tmp_path, text, "questions.jsonl")
    assert corpus.constituents == ("conditions", "operation")
    expected = [(("1", "count"), "train"), (("2", ""), "dev"), (("0", "count"), "test")]
    assert [(question.pattern, question.part) for question in corpus.questions] == expected


def test_patterns_come_from_sql_in_the_given_dialect(tmp_path):
    (tmp_path / "dataset.toml").write_text('sql_dialect = "tsql"')
    rows = ["a,SELECT TOP 3 x FROM t", "b,SELECT COUNT(*) FROM t WHERE x > 1", "c,SELECT x FROM t"]
    corpus = load(tmp_path, "\n".join(["text,sql", *rows]))
    assert corpus.constituents == CONSTITUENTS
    assert corpus.questions[0].pattern == structure_of("SELECT y FROM u LIMIT 5").pattern
    assert corpus.questions[1].pattern == ("count(*)", "table", "_ > ?", "-", "-", "-", "-", "-")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("asked,pattern\na,p", "line 1: No column 'text'"),
        ("text,answer\na,p", "No patterns"),
        ("text,pattern,pattern_a\na,p,q", "both pattern and"),
        ("text,pattern\na,p\nb,", "line 3: The pattern is empty"),
        ("text,pattern\na,p\nb,p\nc,p", "One class only"),
        ("text,sql\na,SELECT a FROM t\nb,", "line 3: The sql is empty.*write null"),
        ("text,pattern,group\na,p,x\nb,q,y\nc,q,y", "Too few groups to split: 2"),
        ("text,pattern,split\na,p,train\nb,q,later", "line 3: Unknown split 'later'"),
        ("text,pattern,split\na,p,train\nb,q,dev", "No question's split is test"),
        ("text,sql\nb,SELECT a FROM WHERE", "line 2: Not valid sqlite SQL"),
        ("text,sql\na,SELECT 'open", "line 2: Not valid sqlite SQL"),
        ("text,sql\na,plain words", "line 2: .* isn't one SELECT"),
        ("text,sql\na,SELECT " + "(" * 900 + "1" + ")" * 900, "line 2: .*SQL"),
        ("text,sql\na,SELECT 1" + " - 1" * 2_000, "line 2: The SQL is nested too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_mistakes_get_the_file_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=f"questions.csv.*{message}"):
        load(tmp_path, text)


def paraphrased(split=False):
    """Each query is asked twice, and written another way the second time."""
    rows = []
    for number in range(60):
        where = f"km {'<>'[number % 2]} {number}"
        rows.append({"text": f"Which rivers have {where}?", "sql": f"SELECT name FROM rivers WHERE {where}"})
        rows.append(
            {"text": f"List those of {where}", "sql": f"select r.NAME from rivers as r where r.{where};"}
        )
    for number, row in enumerate(rows if split else ()):
        row["split"] = "test" if number % 4 == 1 else "train"
    return "\n".join(map(json.dumps, rows))


def test_a_small_folder_is_cross_validated_with_the_same_sql_on_one_side(tmp_path):
    corpus = load(tmp_path, paraphrased(), "questions.jsonl")
    assert TASK.resolve_split(corpus, None) == TASK.resolve_split(corpus, "authors") == "disjoint"
    made = folds(corpus, "disjoint")
    assert sorted(item for fold in made for item in fold.test) == list(range(120))
    for fold in made:
        assert (len(fold.train), len(fold.validation), len(fold.test)) == (84, 12, 24)
        assert not set(fold.train // 2) & set(fold.test // 2)
    assert TASK.audit(corpus).leaking_test_questions == 0


def test_a_given_split_reports_its_leak_and_disjoint_removes_it(tmp_path):
    corpus = load(tmp_path, paraphrased(split=True), "questions.jsonl")
    audit, [given], [disjoint] = TASK.audit(corpus), folds(corpus, "given"), folds(corpus, "disjoint")
    leaking = len(set(given.train // 2) & set(given.test // 2))
    assert (corpus.split, audit.test_questions_seen_in_training) == ("given", 0)
    assert audit.test_questions_with_sql_in_training == disjoint.dropped == leaking > 20
    assert (TASK.leakage(audit, "given"), TASK.leakage(audit, "disjoint")) == (leaking / 30, 0)


def test_two_queries_for_one_question_are_kept_and_counted(tmp_path):
    audit = TASK.audit(load(tmp_path, "text,pattern\na,p\nb,q\nc,p\nd,q\nA?,q"))
    assert (audit.questions, audit.questions_with_several_patterns) == (5, 2)


def test_spiders_files_are_read_as_they_are(tmp_path):
    rows = [row | {"sql": {"select": []}, "query_toks": ["x"]} for row in toy_examples(40)]
    (tmp_path / "tables.json").write_text(json.dumps(TABLES_JSON))
    (tmp_path / "dev.json").write_text(json.dumps(rows[30:], indent=2))
    corpus = load(tmp_path, json.dumps(rows[:30]), "train_spider.json")
    assert {each.sql for each in corpus.questions} == {row["query"] for row in rows}
    assert [each.sql for each in corpus.questions if each.part == "test"] == [
        row["query"] for row in rows[30:]
    ]
    assert all(corpus.asked(each).schema.links == ((0, 1),) for each in corpus.questions)


@pytest.mark.parametrize(
    "name", ["schema.sql", "geo.sql", "schemas/geo.sql", "database/geo/schema.sql", None]
)
def test_ddl_gives_the_corpus_that_tables_json_does(tmp_path, name):
    rows, listed = toy_examples(20), tmp_path / "listed"
    expected = FolderDataset(write_examples(listed, rows)).load().fingerprint
    if name:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(DDL)
    column = {} if name else {"schema": DDL}
    rows = [{"db_id": "geo", "question": row["question"], "SQL": row["query"]} | column for row in rows]
    assert load(tmp_path, json.dumps(rows), "questions.json").fingerprint == expected


def test_null_is_a_question_without_an_answer(tmp_path):
    corpus = load(tmp_path, "text,sql\na,SELECT a FROM t\nb,null\nc,SELECT MAX(a) FROM t")
    assert corpus.questions[1].pattern == NO_ANSWER


def test_the_encoding_can_be_named(tmp_path):
    (tmp_path / "questions.csv").write_bytes("text,pattern\nKolik řek?,p\nb,q\nc,p".encode("cp1250"))
    assert FolderDataset(tmp_path, "cp1250").load().questions[0].text == "Kolik řek?"


def test_a_database_typed_another_way_keeps_its_schema(tmp_path):
    (tmp_path / "tables.json").write_text(json.dumps(TABLES_JSON))
    rows = ["a,p,GEO", "b,q,Geo", "c,p,geo."]
    corpus = load(tmp_path, "\n".join(["question,pattern,DB ID", *rows]))
    assert [len(corpus.asked(each).schema.tables) for each in corpus.questions] == [2, 2, 2]


@pytest.mark.parametrize("name", ["train.csv", "examples.csv"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_a_table_that_is_named_for_a_part_is_no_file_of_questions(tmp_path, name, encoding):
    (tmp_path / name).write_text("Text,SQL\nHow many?,SELECT 1\n", encoding=encoding)
    assert FolderDataset(tmp_path).task == "patterns"
    (tmp_path / name).write_text("passenger,fare\n1,7.25\n", encoding=encoding.removesuffix("-le"))
    assert FolderDataset(tmp_path).task == "search"


def test_a_query_that_cant_be_parsed_is_left_out_and_named(tmp_path, capsys):
    rows = ["a,SELECT a FROM t", "b,SELECT a FROM WHERE", "c,SELECT MAX(a) FROM t", "d,DELETE FROM t"]
    corpus = load(tmp_path, "\n".join(["text,sql", *rows, "e,SELECT * FROM t"]))
    assert [each.text for each in corpus.questions] == ["a", "c", "e"]
    assert corpus.dropped == {"SQL that can't be parsed": 2}
    assert "(questions.csv:3, questions.csv:5)" in capsys.readouterr().err


@pytest.mark.parametrize(("cell", "task"), [("SELECT km FROM rivers", "patterns"), ("Danube", "search")])
def test_parts_with_sql_are_questions_among_any_number_of_files(tmp_path, cell, task):
    for name in ("train", "dev", *"abcdefgh"):
        (tmp_path / f"{name}.csv").write_text(f"question,query\nWhich river?,{cell}\n", encoding="utf-8")
    assert FolderDataset(tmp_path).task == task
