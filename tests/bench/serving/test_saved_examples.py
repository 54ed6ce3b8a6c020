"""Examples that were added to a model survive interruptions, other writers and training again."""

import copy
import itertools
import json
import os
import shutil
import stat
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import twinbench
from support.toy_sql import toy_examples, write_examples

ROWS = toy_examples(40)


def example(number):
    return {"question": f"Which seas border coast {number}?", "query": f"SELECT id FROM seas LIMIT {number}"}


def texts(folder):
    return {each.text for each in twinbench.load_model(folder).known}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("saved")
    twinbench.train("bm25-nn", write_examples(root / "data", ROWS), root / "model")
    return root


@pytest.fixture
def data(trained):
    return trained / "data"


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained / "model", tmp_path / "model")


def test_a_question_added_without_an_answer_is_rejected_until_it_gets_one(folder):
    model, text = twinbench.load_model(folder), ROWS[0]["question"]
    assert model.match(text).accepted
    model.add({"question": text, "query": "null"})
    model.save(folder, overwrite=True)
    assert not twinbench.load_model(folder).match(text.upper()).accepted
    assert model.match(ROWS[1]["question"]).accepted
    model.add(ROWS[0])
    assert model.match(text).accepted


def test_a_removed_question_without_an_answer_is_forgotten(tmp_path):
    questions = ["Tell me a zeppelin joke.", "Sing me a zeppelin song."]
    rows = [*ROWS, *(ROWS[0] | {"question": text, "query": "null"} for text in questions)]
    folder = tmp_path / "model"
    model = twinbench.train("vote-nn", write_examples(tmp_path / "data", rows), folder)
    assert not model.match(questions[0]).accepted
    assert model.remove(questions) == 2
    model.save(folder, overwrite=True)
    assert not any(b"zeppelin" in file.read_bytes() for file in folder.rglob("*.*") if file.is_file())


def test_an_interruption_at_any_step_of_saving_leaves_a_whole_model(folder):
    model = twinbench.load_model(folder)
    model.add(example(1))
    sizes = set()
    for fatal_call in itertools.count():
        calls = itertools.count()

        def interrupt(frame, event, argument, calls=calls, fatal_call=fatal_call):
            if event == "line" and next(calls) == fatal_call:
                raise KeyboardInterrupt
            saving = frame.f_code.co_name in ("write_model", "_delete_unused_files", "atomic_file")
            return interrupt if saving else None

        sys.settrace(interrupt)
        try:
            model.save(folder, overwrite=True)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        sizes.add(len(texts(folder)))
    assert sizes == {len(ROWS), len(ROWS) + 1}
    assert len(list(folder.glob("state-*"))) == 1


def test_commands_with_caches_of_their_own_lose_nothing(folder, tmp_path):
    commands = []
    for number in (1, 2):
        (tmp_path / f"{number}.json").write_text(json.dumps([example(number)]))
        command = [sys.executable, "-m", "twinbench", "add", tmp_path / f"{number}.json", "--model", folder]
        commands.append(subprocess.Popen(command, env={"TWINBENCH_CACHE": str(tmp_path / f"cache{number}")}))
    assert [command.wait() for command in commands] == [0, 0]
    assert len(texts(folder)) == len(ROWS) + 2


def test_saving_keeps_what_another_added_and_removed(folder):
    mine, theirs = twinbench.load_model(folder), twinbench.load_model(folder)
    theirs.add(example(1))
    theirs.remove(ROWS[0]["question"])
    theirs.save(folder, overwrite=True)
    mine.add(example(2))
    mine.save(folder, overwrite=True)
    expected = {row["question"] for row in [*ROWS[1:], example(1), example(2)]}
    assert texts(folder) == {each.text for each in mine.known} == expected
    assert mine.match(example(1)["question"]).examples[0]["sql"] == example(1)["query"]


def test_threads_add_match_and_save_at_once(folder):
    model = twinbench.load_model(folder)

    def work(number):
        model.add(example(number))
        if number % 10 == 0:
            model.save(folder, overwrite=True)
            assert example(number)["question"] in texts(folder)
        return model.match(example(number)["question"]).examples[0]["sql"]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(60))) == [example(number)["query"] for number in range(60)]
    assert len(model.known) == len(copy.deepcopy(model).known) == len(ROWS) + 60


def test_training_again_keeps_additions_and_removals(folder, data, cli):
    model = twinbench.load_model(folder)
    model.add(example(1) | {"ticket": "mine"})
    model.remove(ROWS[0]["question"])
    model.save(folder, overwrite=True)
    for method in ("tfidf-nn", "bm25-nn"):
        status, _, errors = cli("train", "--method", method, "--dataset", data, "--model", folder, "--force")
        assert status == 0
        assert "training on 1 added example, and leaving out 1 removed example." in errors
        assert texts(folder) == {row["question"] for row in [*ROWS[1:], example(1)]}
    assert twinbench.load_model(folder).match(example(1)["question"]).examples[0]["ticket"] == "mine"


def test_a_model_that_was_trained_apart_takes_on_the_examples_of_the_one_it_replaces(folder, data):
    old = twinbench.load_model(folder)
    old.add(example(1))
    old.save(folder, overwrite=True)
    twinbench.train("tfidf-nn", data).save(folder, overwrite=True)
    assert example(1)["question"] in texts(folder)
    with pytest.raises(twinbench.UserError, match="trained again"):
        old.save(folder, overwrite=True)


@pytest.mark.parametrize(("method", "dataset"), [("jaccard", "demo"), ("bm25-nn", "demo-patterns")])
def test_a_model_that_cannot_hold_them_is_refused(folder, method, dataset):
    model = twinbench.load_model(folder)
    model.add(example(1))
    model.save(folder, overwrite=True)
    with pytest.raises(twinbench.UserError, match="Examples were added"):
        twinbench.train(method, dataset, folder, overwrite=True)
    assert example(1)["question"] in texts(folder)


@pytest.fixture
def old_folder(tmp_path):
    """A model of release 0.2.0, to which one example was added."""
    with tarfile.open(Path(__file__).parents[1] / "stored" / "version-2.tar.xz") as archive:
        members = [each for each in archive if each.name.startswith("./models/bm25-nn/")]
        archive.extractall(tmp_path, members, filter="data")
    return tmp_path / "models" / "bm25-nn"


def test_a_model_of_tables_does_not_replace_the_examples_of_release_0_2(old_folder):
    with pytest.raises(twinbench.UserError, match="may have been added"):
        twinbench.train("jaccard", "demo", old_folder, overwrite=True)
    assert "Which seas are the widest?" in texts(old_folder)


def test_a_users_own_mlflow_file_survives_every_save(old_folder):
    (old_folder / "MLmodel").write_text("flavors: {mine: {}}")
    for _ in range(2):
        twinbench.load_model(old_folder).save(old_folder, overwrite=True)
    assert (old_folder / "MLmodel").read_text() == "flavors: {mine: {}}"


def test_examples_that_release_0_2_added_are_kept_too(old_folder, tmp_path):
    folder = old_folder
    twinbench.train("bm25-nn", write_examples(tmp_path / "data", ROWS), folder, overwrite=True)
    assert texts(folder) == {"Which seas are the widest?", *(row["question"] for row in ROWS)}
    assert not (folder / "known.json").exists()


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_model_stays_as_private_or_as_shared_as_it_was(folder, mode):
    (folder / "model.json").chmod(mode)
    twinbench.load_model(folder).save(folder, overwrite=True)
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.rglob("*.json")} == {mode}
    assert stat.S_IMODE((folder / "MLmodel").stat().st_mode) == mode


@pytest.mark.skipif(sys.platform == "win32" or os.getuid() != 0, reason="only root can give files away")
def test_a_model_keeps_its_owner_and_group_when_another_saves_it(folder):
    for path in (folder, *folder.rglob("*")):
        os.chown(path, 1001, 5000)
    twinbench.load_model(folder).save(folder, overwrite=True)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in folder.rglob("*")} == {(1001, 5000)}


def test_adding_the_old_example_again_undoes_a_correction(folder):
    old, model = ROWS[0], twinbench.load_model(folder)
    correction = old | {"query": "SELECT 1 FROM rivers"}
    assert [model.add([old, correction]), model.add([old, correction])] == [1, 0]
    assert model.match(old["question"]).examples[0]["sql"] == correction["query"]
    assert model.add(old) == 1
    model.save(folder, overwrite=True)
    assert twinbench.load_model(folder).match(old["question"]).examples[0]["sql"] == old["query"]


def test_a_correction_comes_first_and_what_it_corrects_can_be_removed(folder, cli):
    question, wrong = ROWS[0]["question"], ROWS[0]["query"]
    model = twinbench.load_model(folder)
    for sql in ("SELECT 1 FROM rivers", "SELECT 2 FROM rivers"):
        model.add({"question": question.lower(), "query": sql})
    model.save(folder, overwrite=True)

    def first_three():
        return [each["sql"] for each in twinbench.load_model(folder).match(question, 3).examples]

    assert first_three() == ["SELECT 2 FROM rivers", "SELECT 1 FROM rivers", wrong]
    output = cli("remove", question, "--sql", wrong, "--model", folder, "--json")[1]
    assert json.loads(output) == {"removed": 1, "examples": len(ROWS) + 1}
    assert wrong not in first_three()
    assert cli("remove", question, "Never asked?", "--model", folder)[0] == 2
    assert json.loads(cli("remove", question, "--model", folder, "--json")[1])["removed"] == 2
    assert not any(question.encode() in file.read_bytes() for file in folder.rglob("*.*") if file.is_file())


def test_matching_keeps_to_the_database_or_says_that_it_cannot(folder, cli):
    model = twinbench.load_model(folder)
    other = [example(number) | {"db_id": "sea"} for number in range(3)]
    model.add(other, schema="CREATE TABLE seas (id INT)")
    answer = model.match("How many rivers does the coast have?", 5, database="sea")
    assert answer.own_database
    assert {each["sql"] for each in answer.examples} == {each["query"] for each in other}
    by_schema = model.match("How many rivers does the coast have?", 5, schema="CREATE TABLE Seas (ID INT)")
    assert (by_schema.database, len(by_schema.examples)) == ("sea", 3)
    assert not model.match("How many rivers?", schema="CREATE TABLE lakes (id INT)").own_database
