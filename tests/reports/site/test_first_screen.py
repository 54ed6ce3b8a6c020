import pytest
from playwright.sync_api import expect

from support.browsing import assert_labels_stand_apart, boxes, open_view
from twinbench.reports.report import write_report
from twinbench.results.boards import build_boards

pytestmark = pytest.mark.browser
CHART = "figure:not([hidden]) .chart"


def test_it_says_what_twinbench_is_who_leads_and_who_is_fast(page, any_width, mixed_report):
    view = open_view(page, mixed_report.index)
    expect(view.locator(".lead")).to_contain_text("twinbench is a benchmark")
    expect(view.locator(".leader .name")).to_have_text(["hybrid", "bm25", "sps"])
    expect(view.locator(".fast .name")).to_have_text(["sketch", "bm25", "sps"])
    expect(view.locator(".panel .notes")).to_contain_text("Fast means at most 10")
    expect(view.locator(".leaders .own")).to_contain_text("Your best: sketch")
    expect(view.locator(".own-boards a")).to_have_attribute("href", "#board-ports-disjoint")
    expect(view.locator(".leaders")).to_be_in_viewport(ratio=0.99)


def test_its_chart_is_in_sight_and_follows_the_chosen_task(page, mixed_report):
    view = open_view(page, mixed_report.index)
    expect(view.locator(CHART)).to_be_in_viewport(ratio=0.99)
    view.get_by_label("Show the chart of Table similarity").focus()
    page.keyboard.press("ArrowDown")
    expect(view.locator(f"{CHART} .point")).to_have_count(16)
    view.locator(".leaders .question").last.click()
    expect(view.locator(f"{CHART} .point text")).to_have_text(["sps"])


def test_crowded_points_are_all_labelled_without_overlap(page, any_width, mixed_report):
    view = open_view(page, mixed_report.index)
    for choice in view.get_by_role("radio").all():
        choice.check()
        assert_labels_stand_apart(view.locator(CHART))


def test_a_point_shows_its_figures_on_hover_and_on_focus(page, any_width, mixed_report, mixed_runs):
    chart = open_view(page, mixed_report.index).locator(CHART)
    scores = {row.label: row.metrics["f1"] for row in build_boards(mixed_runs)[0].rivals}
    expect(chart.locator(".tip")).to_be_hidden()
    chart.get_by_label("hybrid:").focus()
    expect(chart.locator(".tip")).to_contain_text(f"F1 {100 * scores['hybrid']:.1f}")
    expect(chart.locator(".tip")).to_contain_text("90.0 ms / pair")
    page.keyboard.press("Tab")
    expect(chart.locator(".tip b")).to_have_text("minilm")
    chart.get_by_label("lr:").locator("circle").hover()
    expect(chart.locator(".tip")).to_contain_text(f"F1 {100 * scores['lr']:.1f}")
    expect(chart.locator(".tip")).to_be_in_viewport(ratio=0.99)


def test_a_control_stretches_no_axis_and_keeps_its_figures(page, any_width, mixed_report):
    figure = open_view(page, mixed_report.index).locator("figure:not([hidden])")
    [chart], points = boxes(figure.locator(".chart")), boxes(figure.locator("circle"))
    assert max(each["x"] for each in points) - min(each["x"] for each in points) > 0.55 * chart["width"]
    expect(figure.get_by_label("constant:")).to_have_count(0)
    expect(figure.locator(".notes")).to_contain_text("Controls not drawn: constant")


def test_a_single_slow_row_has_a_first_screen_too(page, any_width, make, tmp_path, monkeypatch):
    monkeypatch.setattr("twinbench.reports.figures.plot.Plot.render", lambda plot, formats: {})
    view = open_view(page, write_report([make("mine", ms=50)], tmp_path / "report").index)
    expect(view.locator(".leader .name")).to_have_text("mine")
    expect(view.locator(".only-standing .name")).to_have_text("mine")
    expect(view.locator(".fast")).to_contain_text("None is that fast")
    assert_labels_stand_apart(view.locator(CHART))
