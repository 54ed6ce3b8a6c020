import json

import numpy as np
import pytest

import twinbench
from support.tiny_encoders import write_encoder
from support.toy import Letters, run_untracked
from support.toy_texts import Initials
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.core.options import config_class
from twinbench.core.registry import find_method
from twinbench.core.table import Table
from twinbench.methods.search.adapters import retriever_for
from twinbench.methods.search.bm25 import Bm25, Bm25Config
from twinbench.methods.tables.encoder import EncoderTables, EncoderTablesConfig
from twinbench.methods.tables.outline import table_text
from twinbench.reports.papers.target import target_sheets
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tasks import view_of
from twinbench.results.boards import build_boards
from twinbench.running.external import evaluate_file
from twinbench.tasks import get_task
from twinbench.testing import ContractViolation, check_method

TABLES = {
    "rain": Table.of([["month", "rainfall"], ["May", "30"]], "Weather in Kenya"),
    "towns": Table.of([["town", "people"], ["Москва", "12"]], "Large towns"),
    "boats": Table.of([["boat", "tons"], ["Kestrel", "9"]], "Our fleet"),
}


class Judged(twinbench.Dataset):
    """The best match of its one text wasn't judged, and the second best is irrelevant."""

    card = twinbench.DatasetCard(description="Made up.", source="A test", licence="MIT", labelled_by="A rule")

    def __init__(self, judged_only):
        self.judged_only = judged_only

    def load(self):
        grades = {"towns": 0, "boats": 1}
        query = twinbench.TextQuery("q", "kenya weather towns", grades, judged_only=self.judged_only)
        return twinbench.TextCorpus.of_texts(TABLES, [query], quoted={"Theirs": {"q": ["boats", "towns"]}})


@pytest.mark.parametrize(("judged_only", "rank"), [(False, 3), (True, 2)])
def test_a_query_may_rank_only_its_judged_tables(tmp_path, judged_only, rank):
    run = run_untracked(tmp_path, Initials, Judged(judged_only))
    assert run.metrics["ndcg_at_10"] == pytest.approx(1 / np.log2(rank + 1))
    [quoted] = [each for each in twinbench.stored_runs(tmp_path) if each.result.source == "quoted"]
    assert quoted.metrics["ndcg_at_10"] == 1
    twinbench.export(Judged(judged_only), tmp_path / "out")
    line = json.loads((tmp_path / "out" / "queries.jsonl").read_text())
    assert (line["text"], len(line.get("candidates", ()))) == ("kenya weather towns", 2 * judged_only)


def test_an_outside_program_gets_the_score_of_the_same_method_inside(tmp_path):
    twinbench.export("demo-text", tmp_path / "out", perturb="no-captions")
    tables, queries = (
        [json.loads(line) for line in (tmp_path / "out" / f"{name}.jsonl").read_text().splitlines()]
        for name in ("tables", "queries")
    )
    method = Initials(Config(), Context())
    method.index([Table.of(each["rows"], each["caption"]) for each in tables])
    answers = method.search_text([each["text"] for each in queries], len(tables))
    lines = [
        f"{query['id']} Q0 {tables[position]['id']} 1 {score} mine"
        for query, hits in zip(queries, answers, strict=True)
        for position, score in zip(*hits, strict=True)
    ]
    (tmp_path / "mine.run").write_text("\n".join(lines))
    outside = evaluate_file(tmp_path / "mine.run", "demo-text", "mine", tmp_path, perturb="no-captions")
    inside = run_untracked(tmp_path, Initials, "demo-text+no-captions")
    assert outside.metrics["ndcg_at_10"] == pytest.approx(inside.metrics["ndcg_at_10"])
    assert len(build_boards([outside, inside])) == 1


@pytest.mark.parametrize("method", ["tabsim", "d3l", "lr", "jaccard", Letters])
def test_a_method_that_cannot_take_a_text_says_so_before_any_download(method, tmp_path):
    with pytest.raises(UserError, match="can't take a text"):
        twinbench.run(method, "fetaqa", out=tmp_path)


@pytest.mark.parametrize("name", ["bm25", "tfidf", "headers"])
def test_word_baselines_find_a_table_by_its_words(name):
    cls = find_method(name).cls
    retriever = get_task("text").adapt(cls.create(config_class(cls)(), Context()))
    retriever.fit(list(TABLES.values()))
    retriever.index(list(TABLES.values()))
    rain, boats, towns = retriever.search_text(["What was the RAINFALL?", "tons", "москва"], 1)
    assert (list(rain.positions), list(boats.positions)) == ([0], [2])
    assert list(towns.positions) == ([] if name == "headers" else [1])


@pytest.mark.parametrize(("plain", "found"), [(False, [0]), (True, [1])])
def test_bm25_matches_stems_and_no_stop_words_unless_told_to(plain, found):
    retriever = Bm25.create(Bm25Config(plain_texts=plain), Context())
    retriever.index([Table.of([["elections"]]), Table.of([["The Who"]])])
    by_stem, only_stop_words = retriever.search_text(["Who won the election?", "the who"], 2)
    assert (list(by_stem.positions), list(only_stop_words.positions)) == (found, [1])


@pytest.mark.parametrize(
    ("options", "query_prompt", "table_prompt"),
    [
        ({}, "query: ", "passage: "),
        ({"prompt": "passage"}, "query: ", "passage: "),
        ({"prompt": "a ", "query_prompt": ""}, "", "a "),
    ],
)
def test_an_encoder_uses_its_query_and_passage_prompts(tmp_path, options, query_prompt, table_prompt):
    write_encoder(tmp_path, "bert", prompts=True)
    context, lake, text = Context(use_cache=False), list(TABLES.values()), "rain in kenya"
    method = EncoderTables.create(EncoderTablesConfig(encoder=str(tmp_path), **options), context)
    retriever = retriever_for(method)
    retriever.index(lake)
    passages = method.encoder.encode(list(map(table_text, lake)), context, prompt=table_prompt)
    [query] = method.encoder.encode([query_prompt + text], context, prompt="")
    [by_text], [by_table] = retriever.search_text([text], 3), retriever.search(lake[:1], 3)
    assert by_text.scores == pytest.approx((passages @ query)[by_text.positions], abs=1e-5)
    pairs = [(lake[0], lake[each]) for each in by_table.positions]
    assert by_table.scores == pytest.approx(method.score(pairs), abs=1e-5)


class FirstTextForAll(Initials):
    def search(self, queries, k):
        return [Initials.search_text(self, [" ".join(query.header)], k)[0] for query in queries]

    def search_text(self, texts, k):
        return super().search_text([texts[0]] * len(texts), k)


def test_the_contract_test_tries_texts():
    check_method(Initials)
    with pytest.raises(ContractViolation, match="asked alone"):
        check_method(FirstTextForAll)


def test_the_error_browser_shows_the_text(tmp_path):
    [mistake] = view_of("text").mistakes(run_untracked(tmp_path, Initials, Judged(False)))
    [(query, _)] = mistake.panels[0].sides
    assert (mistake.summary, query.text, query.rows) == ("kenya weather towns", "kenya weather towns", [])
    assert [side.name for side, _ in mistake.panels[2].sides] == ["boats"]


@pytest.mark.parametrize(
    ("dataset", "perturbation", "best"),
    [
        ("fetaqa", None, None),
        ("fetaqa", "no-captions", 74.1),
        ("ottqa", None, 96.7),
        ("ottqa", "no-captions", None),
    ],
)
def test_targets_figures_stand_only_where_the_settings_agree(tmp_path, dataset, perturbation, best):
    run = run_untracked(tmp_path, Initials, Judged(False))
    record = json.loads((run.path / "result.json").read_text())
    record["arguments"] = ["run", "--method", "mine", "--dataset", dataset]
    record["dataset"]["perturbation"] = perturbation
    (run.path / "result.json").write_text(json.dumps(record))
    own = [each for each in twinbench.stored_runs(tmp_path) if each.result.source == "run"]
    sheets = target_sheets(BoardSet(build_boards(own)))
    shown = [[line[-1].value for line in sheet.sections[0].rows[:2]] for sheet in sheets]
    assert shown == ([[100, best]] if best else [])
