from dataclasses import replace
from urllib.parse import unquote

import pandas as pd
import pytest
import pytrec_eval

from support.made_up_runs import Maker, table_corpus
from twinbench.reports.tasks import view_of
from twinbench.reports.tasks.trec import trec_files
from twinbench.results.boards import build_boards


def files_of(run):
    return trec_files(build_boards([run])[0], view_of(run.result.task).ranked_lists)


def exported(run):
    qrels, ranked = files_of(run).values()
    return pytrec_eval.parse_qrel(qrels.splitlines()), pytrec_eval.parse_run(ranked.splitlines())


@pytest.mark.parametrize("grades", [(1, 2), (0.25, 1.5)])
def test_trec_eval_gives_our_ndcg(tmp_path, grades):
    corpus = table_corpus(grades=grades)
    # One list with nothing relevant, which neither may count.
    pairs = [replace(p, label=False, grade=0) if p.group == "group 0" else p for p in corpus.pairs]
    run = Maker(tmp_path, replace(corpus, pairs=tuple(pairs)))("lr", 1)
    qrels, ranked = exported(run)
    by_query = pytrec_eval.RelevanceEvaluator(qrels, {"ndcg_cut.5"}).evaluate(ranked)
    scores = pd.Series({unquote(query): values["ndcg_cut_5"] for query, values in by_query.items()})
    folds = run.predictions().groupby("query")["fold"].first()
    assert scores.groupby(folds).mean().mean() == pytest.approx(run.metrics["ndcg_at_5"])
    assert set(map(unquote, ranked["table%201/0"])) == {f"table 1/{n}" for n in range(1, 7)}


def test_a_query_in_two_folds_has_two_lists_and_a_repeated_pair_one_line(tmp_path):
    corpus = table_corpus()
    moved = [replace(p, fold=1) if p.candidate == "table 0/6" else p for p in corpus.pairs]
    run = Maker(tmp_path, replace(corpus, pairs=(*moved, moved[0])))("lr", split="authors")
    _, ranked = exported(run)
    assert (len(ranked["table%200/0@0"]), len(ranked["table%200/0@1"])) == (5, 1)


def test_trec_eval_gives_a_lakes_metrics(make_lake):
    run = make_lake("bm25", 0.3)  # so weak that some relevant tables aren't among the hits
    assert run.metrics["recall_at_100"] < 1
    qrels, ranked = exported(run)
    names = {"ndcg_cut.10": "ndcg_at_10", "recall.100": "recall_at_100", "map_cut.10": "map_at_10"}
    means = pd.DataFrame(pytrec_eval.RelevanceEvaluator(qrels, set(names)).evaluate(ranked)).mean(axis=1)
    for theirs, ours in names.items():
        assert means[theirs.replace(".", "_")] == pytest.approx(run.metrics[ours])


def test_there_are_no_lists_without_ndcg(make, make_patterns):
    assert files_of(make("lr", split="random")) == files_of(make_patterns("sps")) == {}
