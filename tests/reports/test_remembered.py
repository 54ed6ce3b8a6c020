from dataclasses import replace
from datetime import timedelta

from support.made_up_runs import Maker, table_corpus
from twinbench.reports.tables.remembered import remembered_ranking


def test_a_ranking_is_made_again_only_when_something_has_changed(tmp_path, empty_cache):
    make, published = Maker(tmp_path, table_corpus(groups=5)), tmp_path / "published"
    published.mkdir()
    own, answers = [make("cosine")], (b"%d" % number for number in range(99))

    def ranking(runs, form="sheets"):
        return int(remembered_ranking(form, runs, published, lambda: next(answers)))

    assert [ranking(own), ranking(own), ranking(own, "rows"), ranking(own)] == [0, 0, 1, 0]
    own.append(make("jaccard"))
    assert [ranking(own), ranking(own)] == [2, 2]
    own[0] = replace(own[0], reused=own[1].last_wanted + timedelta(seconds=1))
    assert ranking(own) == 3
    (published / "record.json").write_text("{}")
    assert ranking(own) == 4
    for file in (empty_cache / "rankings").iterdir():
        file.write_bytes(file.read_bytes() + b"0")
    assert ranking(own) == 5
