import json

import pytest

from twinbench.core.errors import UserError
from twinbench.datasets.folder import FolderDataset

RAIN, TOWNS = "Rain, by month?", "largest towns"
EXPECTED = {RAIN: {"rain.csv": 1}, TOWNS: {"towns.csv": 1, "old/cities.csv": 1}}


def folder_with(tmp_path, files, holder="tables"):
    tables = {"rain.csv": "month,mm\nMay,3", "towns.csv": "town,n\nEly,2", "old/cities.csv": "city,n\nYork,9"}
    tables["unasked.csv"] = "a,b\n1,2"
    for name, text in ({f"{holder}/{name}": text for name, text in tables.items()} | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return FolderDataset(tmp_path)


def answers(corpus):
    return {
        text: {corpus.names[position][0]: grade for position, grade in query.relevant.items()}
        for text, query in zip(corpus.asked, corpus.queries, strict=True)
    }


@pytest.mark.parametrize(
    "files",
    [
        {"questions.csv": f'question,table\n"{RAIN}",rain.csv\n{TOWNS},towns\nlargest\xa0towns,Cities'},
        {"Queries.csv": f"Ours\n\nid;Table;Query\n0;rain;{RAIN}\n1;towns, old/cities.csv;{TOWNS}\n"},
        {"questions.csv": f"text;table;relevant\n{RAIN};rain;yes\n{RAIN};towns;no\n{TOWNS};towns|cities;1"},
        {"questions.csv": f"text;table\n{RAIN};tables/rain.csv\n{TOWNS};tables/old/cities, tables/towns"},
        {
            "questions.json": json.dumps(
                [
                    {"question": text, "tables": list(tables), "answer": "no"}
                    for text, tables in EXPECTED.items()
                ]
            )
        },
        {
            "questions.tsv": f"id\ttext\n1\t{RAIN}\n2\t{TOWNS}",
            "qrels.txt": "1 0 rain 1\n1 0 towns 0\n2 0 towns 1\n2 0 cities 1",
        },
    ],
)
def test_ways_of_writing_questions_with_their_tables(tmp_path, files):
    dataset = folder_with(tmp_path, files)
    corpus = dataset.load()
    assert (dataset.task, corpus.task, len(corpus.lake)) == ("text", "text", 4)
    assert answers(corpus) == answers(dataset.load()) == EXPECTED


def test_questions_about_one_table_share_a_group_and_an_edit_is_noticed(tmp_path):
    dataset = folder_with(tmp_path, {"questions.csv": "text,table\na,rain\nb,rain\nc,towns"}, "datalake")
    assert len({query.group for query in dataset.load().queries}) == 2
    (tmp_path / "questions.csv").write_text("text,table,grade,group\na,rain,2,x\nc,towns,1,X")
    assert answers(dataset.load()) == {"a": {"rain.csv": 2}, "c": {"towns.csv": 1}}
    assert len({query.group for query in dataset.load().queries}) == 1


def test_a_tables_name_may_hold_a_comma(tmp_path):
    files = {"tables/rain, towns.csv": "x,y\n3,4", "questions.csv": 'text,table\na,"rain, towns"'}
    assert answers(folder_with(tmp_path, files).load()) == {"a": {"rain, towns.csv": 1}}


def test_tables_may_be_the_lines_of_one_file(tmp_path):
    lines = [{"id": name, "caption": name, "rows": [["a"], [name]]} for name in ("rain", "towns")]
    (tmp_path / "tables.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "questions.jsonl").write_text('{"question": "wet?", "table_id": "rain"}')
    assert answers(FolderDataset(tmp_path).load()) == {"wet?": {"rain": 1}}


@pytest.mark.parametrize(
    ("files", "task"),
    [
        ({"questions.csv": "question,sql,table\na,SELECT 1,rain"}, "patterns"),
        ({"questions.csv": "question,query,table\na,SELECT 1,rain"}, "patterns"),
        ({"queries.csv": "id,query\n1,wet", "qrels.txt": "1 0 rain 1"}, "tables"),
        ({"queries.csv": "query,table\nq,rain", "query/q.csv": "a\n1", "groundtruth.csv": ""}, "search"),
    ],
)
def test_other_layouts_keep_their_task(tmp_path, files, task):
    assert folder_with(tmp_path, files).task == task


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"questions.csv": "question\nwet?"}, "No column 'table'"),
        ({"questions.csv": "question,table\nwet?,snow"}, "missing or can't be read: 'snow'"),
        ({"questions.csv": "question,table\n,rain"}, "line 2: The text is empty"),
        ({"questions.csv": "id,text\n1,a\n1,b", "qrels.txt": "1 0 rain 1"}, "line 3: Two texts"),
        ({"questions.csv": "id,text\n1,a", "qrels.txt": "2 0 rain 1"}, "line 1: No question has the id '2'"),
    ],
)
def test_mistakes_are_named(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        folder_with(tmp_path, files).load()
