"""What a standing counts, where reruns stand, and that every verdict agrees with the paired test."""

import csv
import io
import json
import random
import re
from dataclasses import replace

import pytest

from support.made_up_runs import Maker, lake_corpus, pattern_corpus, table_corpus
from twinbench import versus
from twinbench.core.errors import UserError
from twinbench.reports.leaderboard import render_boards
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.boards import ablation_sheets, board_sheet
from twinbench.reports.tables.standings import missing_boards, standing_sheet
from twinbench.reports.tables.verdicts import board_verdict, standing_verdict
from twinbench.results.boards import build_boards
from twinbench.results.overall import overall_difference
from twinbench.results.standing import standings_of

SKILLS = {"m0": 0.5, "m1": 1.8, "m2": 2, "m3": 2.3, "m4": 2.6, "m5": 3.2, "m6": 100}


@pytest.fixture(scope="module")
def lakes(tmp_path_factory):
    """{corpus: {method: its run}}, of which all but the first and the last are close."""
    out = tmp_path_factory.mktemp("lakes")
    makers = {name: Maker(out, lake_corpus(name), name) for name in ("east", "north", "west")}
    return {
        name: {method: maker(method, skill) for method, skill in SKILLS.items()}
        for name, maker in makers.items()
    }


def published(runs):
    return [replace(run, published=True) for run in runs]


def runs_of(lakes, *methods, corpora=("east", "north", "west")):
    return [lakes[corpus][method] for corpus in corpora for method in methods]


def changed(run, method=(), dataset=(), **fields):
    result = run.result
    fields["method"] = result.method.model_copy(update=dict(method))
    fields["dataset"] = result.dataset.model_copy(update=dict(dataset))
    return replace(run, result=result.model_copy(update=fields))


def kind_of_verdict(sentence, best, tests):
    """Checks the first sentence against the paired test of `best` with each other method."""
    lead = re.split(r"\. ", sentence)[0]
    undecided = {label for label, found in tests.items() if found.p >= 0.05}
    assert ("significantly ahead of every other" in lead) == (not undecided)
    if undecided:
        assert set(re.findall(r"\bm\d", lead)) == {best, *undecided}
        return "tie" if "tie for the lead" in lead else "close"
    assert f"{best} leads" in lead
    return "clear"


def test_every_verdict_agrees_with_the_paired_test(lakes):
    generator, kinds = random.Random(0), set()
    fields = [generator.sample(sorted(SKILLS)[:6], generator.randint(2, 5)) for _ in range(30)]
    twins = [changed(run, {"name": "m7"}) for run in runs_of(lakes, "m4")]
    for runs in [*(runs_of(lakes, *methods) for methods in fields), twins + runs_of(lakes, "m3", "m4")]:
        [standing] = standings_of(runs)
        best, *others = standing.contenders
        tests = {each.label: overall_difference(standing, best.label, each.label, None) for each in others}
        sentence = standing_verdict(standing)
        kinds.add(kind_of_verdict(sentence, best.label, tests))
        assert sentence.startswith("On these 3 corpora")

        for corpus, outcome in standing.outcomes(best).items():
            lost = any(corpus in found.losses for found in tests.values())
            won = all(corpus in found.wins for found in tests.values())
            assert outcome == ("loss" if lost else "win" if won else "tie")
            verb = {"win": "wins", "tie": "ties", "loss": "loses"}[outcome]
            assert re.search(rf"Board by board, {best.label} [^.]*{verb} on [^;.]*{corpus}", sentence)

        for board in standing.boards:
            first, *rest = board.rows
            on_board = {row.label: board.versus(first, row) for row in rest}
            kinds.add(kind_of_verdict(board_verdict(board), first.label, on_board))
    assert kinds == {"tie", "close", "clear"}


def test_a_lead_that_the_rank_intervals_cannot_confirm_says_both(lakes):
    [board] = build_boards(runs_of(lakes, "m0", "m5", corpora=["east"]))
    assert "only known" not in board_verdict(board)
    board.rows[0].rank_interval = 1, 2
    assert re.search("significantly ahead of every other.*only known to be 1 to 2", board_verdict(board))


def test_a_source_counts_once(tmp_path):
    names = ("wikisql", "wikisql-cells", "spider")
    official, cells, spider = (Maker(tmp_path, pattern_corpus(name), name)("sps", 1) for name in names)
    [standing] = standings_of([official, cells, spider])
    expected = (official.metrics["accuracy_all"] + spider.metrics["accuracy_all"]) / 2
    assert standing.contenders[0].score == pytest.approx(expected)
    assert "wikisql-cells isn't counted, since wikisql has the same source." in standing_sheet(standing).notes

    [alone] = standings_of([cells, spider])
    assert [board.dataset.name for board in alone.boards] == ["spider", "wikisql-cells"]
    [among] = standings_of([*published([official, spider]), *published([cells]), cells])
    assert missing_boards(among) == ["Your sps has no overall score, for lack of spider and wikisql."]


def test_two_perturbations_of_a_corpus_count_once(lakes):
    runs = [
        changed(run, dataset={"name": f"east+{kind}", "perturbation": kind})
        for run, kind in zip(runs_of(lakes, "m1"), ("no-captions", "shuffled"), strict=False)
    ]
    assert len(standings_of(runs)[0].boards) == 1


def test_a_rerun_stands_under_its_published_row_and_moves_no_rank(lakes):
    shipped = published(runs_of(lakes, "m1", "m2", "m3"))
    # Far better than the published m1, and under another label.
    reruns = [changed(run, {"name": "m1", "title": "Mine"}) for run in runs_of(lakes, "m6")]
    [before], [after] = standings_of(shipped), standings_of([*reruns, *shipped])

    def places(rows):
        return [(each.label, each.rank, each.rank_interval) for each in rows]

    assert places(after.contenders) == places(before.contenders)
    assert standing_verdict(after) == standing_verdict(before)
    for old, new in zip(before.boards, after.boards, strict=True):
        assert places(new.rivals) == places(old.rivals)
        assert board_verdict(new) == board_verdict(old)
        assert new.rows[new.rows.index(new.row("published:m1")) + 1] is new.row("Mine")
        assert not ablation_sheets(BoardSet([new]))

    for item in (after, after.boards[0]):
        [record] = [each for each in item.records() if not each["published"]]
        assert (record["rerun_of"], record["may_lead"]) == ("m1", False)
        assert record["versus_published"]["difference"] > 0.1
        assert "|  | ↳ Mine \\[your rerun\\] |" in render_boards([item], "markdown")


def test_a_rerun_of_a_variant_is_compared_with_that_variant(lakes):
    variant = changed(lakes["east"]["m0"], {"name": "m5", "changed": {"size": 2}})
    [board] = build_boards([variant, *published([variant, lakes["east"]["m5"]])])
    parent, original, rerun = board.rows
    assert (rerun.parent, rerun.variant_of, rerun.compared_with) == (parent, parent, original)


def test_a_rerun_of_another_version_says_so(lakes):
    run = lakes["east"]["m1"]
    note = "Your m1 ran version 1, and the published row version 2."
    for version in (1, 2):
        boards = build_boards([run, *published([changed(run, {"version": version})])])
        assert (note in render_boards(boards, "markdown")) == (version == 2)


def test_a_user_who_completes_a_published_method_is_ranked(lakes):
    shipped = published([*runs_of(lakes, "m1"), lakes["east"]["m5"]])
    [standing] = standings_of([*shipped, *runs_of(lakes, "m5")])
    assert [(each.label, each.rank) for each in standing.contenders] == [("m5", 1), ("m1", 2)]
    assert "m5 [yours] leads" in standing_verdict(standing)


@pytest.mark.parametrize(
    ("theirs", "mine", "source"),
    [
        ({"inputs": {"predictions": "a"}}, {"inputs": {"predictions": "b"}}, "external"),
        ({"origin": "theirs", "description": "Theirs."}, {"origin": "m.py", "description": "Mine."}, "run"),
    ],
)
def test_a_namesake_of_a_submission_is_no_rerun(lakes, theirs, mine, source):
    first, second = (changed(lakes["east"]["m1"], method, source=source) for method in (theirs, mine))
    assert len(build_boards([*published([first]), second])[0].rivals) == 2
    assert len(build_boards([*published([first]), first])[0].rivals) == 1


def test_a_quoted_row_stands_once_is_not_yours_and_has_no_command(lakes):
    quoted, own = changed(lakes["east"]["m1"], source="quoted"), lakes["east"]["m2"]
    for runs in ([quoted, own, *published([quoted])], [quoted, own, *published([lakes["east"]["m3"]])]):
        [board] = build_boards(runs)
        assert [row.command for row in board.rows_named("m1")] == [None]
        names = {row[1].full_text for row in board_sheet(BoardSet([board]), board).sections[0].rows}
        assert names >= {"m1 [quoted]", "m2 [yours]"}


def test_a_pipeline_names_both_stages_on_lakes_only(lakes, tmp_path):
    [board] = build_boards([changed(lakes["east"]["m1"], {"name": "lr"})])
    assert {board.row(name).label for name in ("lr", "sketch → lr", "sketch->lr")} == {"sketch → lr"}
    assert not board.rows_named("sketch")
    assert r"sketch \ensuremath{\rightarrow} lr" in render_boards([board], "latex")
    assert build_boards([Maker(tmp_path, table_corpus(5))("lr")])[0].rows[0].label == "lr"


@pytest.mark.parametrize(
    ("dataset", "marks"),
    [
        ({"has_captions": True}, {"sketch": "°", "d3l": ""}),
        ({"has_captions": False}, {"sketch": "", "d3l": ""}),
        # As earlier releases stored them.
        ({"name": "t2d"}, {"sketch": "°§", "d3l": ""}),
        ({"name": "demo-lake"}, {"sketch": "°", "d3l": ""}),
        ({"name": "ugen"}, {"sketch": "§", "d3l": ""}),
    ],
)
def test_a_row_shows_its_traits_with_a_legend(lakes, dataset, marks):
    runs = [changed(lakes["east"]["m1"], {"name": name}, dataset) for name in marks]
    [standing] = standings_of(runs)
    [board] = standing.boards
    for sheet in (standing_sheet(standing), board_sheet(BoardSet([board]), board)):
        assert {row[1].text: row[1].mark for row in sheet.sections[0].rows} == marks
        assert {note[0] for note in sheet.notes} & set("°§") == set(marks["sketch"])
    for item in (standing, board):
        assert "(U+" not in render_boards([item], "latex")
        records = {each["label"]: each["read_captions"] for each in json.loads(render_boards([item], "json"))}
        assert records == {name: "°" in mark for name, mark in marks.items()}


def test_a_pipeline_is_marked_where_its_first_stage_knew_the_board(lakes):
    for corpus, is_marked in (("t2d", True), ("east", False)):
        [board] = build_boards([changed(lakes["east"]["m1"], {"name": "lr"}, {"name": corpus})])
        assert board.rows[0].traits.designed_on_board == is_marked


def test_a_standing_names_the_boards_that_no_design_has_seen(lakes):
    seen, unseen = runs_of(lakes, "m1", corpora=["east", "west"])
    runs = [changed(seen, {"name": "sketch"}, {"name": "t2d"}), changed(unseen, {"name": "sketch"})]
    assert standing_sheet(*standings_of(runs)).notes[-1] == "None of these designs has seen west."
    assert standing_sheet(*standings_of(runs[:1])).notes[-1] == "Some design has seen each of these boards."


def test_the_mean_without_captions_takes_each_score_from_the_right_board(lakes):
    east, west = lakes["east"], lakes["west"]
    methods = {"bm25": "m5", "d3l": "m3", "tfidf": "m2"}
    runs = [
        changed(lake[made], {"name": name}, {"has_captions": lake is east})
        for lake in (east, west)
        for name, made in methods.items()
    ]
    bare = {"name": "east+no-captions", "perturbation": "no-captions", "fingerprint": "bare"}
    bare["base_fingerprint"] = east["m0"].result.dataset.fingerprint
    of_another_version = bare | {"fingerprint": "older", "base_fingerprint": "edited since"}
    runs += [
        changed(east["m0"], {"name": "bm25"}, bare),
        changed(east["m0"], {"name": "tfidf"}, of_another_version),
    ]

    standings = standings_of(runs)
    found = {each.label: each.without_captions for each in standings[0].contenders}

    def mean(*runs):
        return pytest.approx(sum(run.metrics["ndcg_at_10"] for run in runs) / 2)

    assert found == {"bm25": mean(east["m0"], west["m5"]), "d3l": mean(east["m3"], west["m3"]), "tfidf": None}
    first = next(csv.DictReader(io.StringIO(render_boards(standings, "csv"))))
    assert float(first["score_without_captions"]) == found["bm25"]
    sheet = standing_sheet(standings[0])
    column = sheet.columns.index("Without captions")
    assert sheet.sections[0].rows[0][column].value == round(100 * found["bm25"], 1)

    # The method was edited after its run without captions.
    runs[-2] = changed(runs[-2], {"code": "earlier"})
    assert standings_of(runs)[0].contenders[0].without_captions is None


def test_json_tells_of_a_row_without_a_mean_on_standard_error(lakes, capsys):
    standings = standings_of([*published([*runs_of(lakes, "m1"), lakes["east"]["m3"]]), lakes["west"]["m2"]])
    assert [each["label"] for each in json.loads(render_boards(standings, "json"))] == ["m1"]
    assert capsys.readouterr().err == "Your m2 has no overall score, for lack of east and north.\n"


def test_versus_overall_gives_the_mean_difference_and_each_boards(lakes, cli):
    out = lakes["east"]["m0"].path.parent
    status, printed, _ = cli("versus", "m5", "m0", "--overall", "search", "--out", out, "--json")
    found = json.loads(printed)
    gaps = {
        name: runs["m5"].metrics["ndcg_at_10"] - runs["m0"].metrics["ndcg_at_10"]
        for name, runs in lakes.items()
    }
    assert status == 0
    assert {name: each["difference"] for name, each in found["boards"].items()} == pytest.approx(
        gaps, abs=1e-6
    )
    assert found["difference"] == pytest.approx(sum(gaps.values()) / 3, abs=1e-6)
    assert (found["wins"], found["ties"], found["losses"]) == (list(lakes), [], [])
    assert found["boards"]["east"]["p"] == versus("m5", "m0", "east", out=out).p
    assert (
        "loses on east, north and west" in cli("versus", "m0", "m5", "--overall", "search", "--out", out)[1]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either --dataset"),
        (["--overall", "search", "--dataset", "east"], "either --dataset"),
        (["--overall", "search", "--split", "lake"], "Leave out --split"),
        (["--overall", "serch"], "Did you mean 'search'"),
        (["--overall", "tables"], "no tables standing"),
        (["--overall", "search", "--metric", "f1"], "Unknown metric"),
    ],
)
def test_versus_overall_names_a_mistake(lakes, cli, arguments, cause):
    status, _, errors = cli("versus", "m5", "m0", "--out", lakes["east"]["m0"].path.parent, *arguments)
    assert status == 2
    assert cause in errors


def test_an_overall_difference_never_mixes_your_rows_with_published_ones(lakes, capsys):
    mine = changed(lakes["east"]["m6"], {"name": "m1"})
    [standing] = standings_of([*published(runs_of(lakes, "m1", "m2")), mine, lakes["east"]["m3"]])
    found = overall_difference(standing, "m1", "published:m1", None)
    assert found.difference == 0
    assert "Your m1 lacks north, west" in capsys.readouterr().err
    with pytest.raises(UserError, match="'m3' has no overall score, for lack of north, west"):
        overall_difference(standing, "m3", "m2", None)
