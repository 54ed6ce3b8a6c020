"""The page in a real browser, from disk."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.made_up_runs import HOSTILE
from twinbench.results.boards import build_boards

pytestmark = pytest.mark.browser

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
]
VIEW = ".view:not([hidden])"


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("TWINBENCH_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.fail("Install Chromium, or set TWINBENCH_CHROMIUM to its path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, report):
    """Each test also shows that nothing failed, no injected script ran and nothing left the disk."""
    faults = []
    page = browser.new_page(offline=True, viewport={"width": 1400, "height": 900})
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("requestfailed", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
    page.goto(report.index.as_uri())
    yield page
    page.close()
    assert not faults


def open_board(page, place=0):
    page.locator(".tile").nth(place).click()
    expect(page.locator(f"{VIEW} .board")).to_be_visible()
    return page.locator(VIEW)


def test_every_view_opens_with_its_pictures(page):
    for link in page.locator("nav a").all():
        link.click()
        expect(page.locator(VIEW)).to_have_id(link.get_attribute("href")[1:])
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) == 10
    assert all(widths)


def test_sorting_is_by_number_and_leaves_a_contended_latency_last(page):
    view = open_board(page)
    methods = view.locator("tbody .method")
    expect(methods).to_have_text(["tabsim", "lr", "cosine", HOSTILE])
    view.get_by_role("button", name="ms / pair").click()
    expect(methods).to_have_text(["tabsim", HOSTILE, "lr", "cosine"])
    view.get_by_role("button", name="ms / pair").click()
    expect(methods).to_have_text(["lr", HOSTILE, "tabsim", "cosine"])


def test_any_metric_can_be_shown_and_sorted_by(page, hostile_runs):
    view = open_board(page)
    recall = view.locator("[data-metric=fixed_recall]")
    expect(recall).to_be_hidden()
    view.get_by_label("Show all metrics").check()
    recall.click()
    recall.click()
    rows = sorted(build_boards(hostile_runs)[0].rows, key=lambda row: row.metrics["fixed_recall"])
    expect(view.locator("tbody .method")).to_have_text([row.label for row in rows])


def test_a_row_shows_the_command_that_repeats_it(page, hostile_runs):
    view = open_board(page)
    view.get_by_role("button", name="Repeat").first.click()
    expect(view.locator(".run:popover-open pre")).to_have_text(build_boards(hostile_runs)[0].rows[0].command)


def test_an_error_opens_with_both_tables_side_by_side(page, hostile_runs):
    view = open_board(page)
    view.locator("select").select_option(label="cosine")
    view.locator(".mistake summary").first.click()
    worst = hostile_runs[3].examples()["errors"][0]
    sides = view.locator(".side")
    expect(sides.locator("h4")).to_have_text([worst["query"]["id"], worst["candidate"]["id"]])
    expect(sides.first.locator("th")).to_have_text(["Port", HOSTILE])
    left, right = (side.bounding_box() for side in sides.all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]


def test_a_wrong_match_opens_with_both_questions(page, hostile_runs):
    view = open_board(page, 1)
    view.locator(".mistake summary").first.click()
    worst = hostile_runs[5].examples()["errors"][0]
    expect(view.locator(".side p:not(.notes)")).to_have_text([worst["question"], worst["nearest"]])


def test_no_view_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for link in page.locator("nav a").all():
        expect(link).to_be_hidden()
        page.get_by_role("button", name="Menu").click()
        link.click()
        expect(page.locator(VIEW)).to_have_id(link.get_attribute("href")[1:])
        for summary in page.locator(f"{VIEW} summary").all()[:1]:
            summary.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
