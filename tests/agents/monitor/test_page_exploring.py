"""Opening segments, pausing, the address, and what is left when the server has gone."""

import re

import pytest
from playwright.sync_api import expect

from onlinemt.profile.origins import Origin, OriginKind
from tests.agents.monitor.helpers import names
from tests.replies import START, WRONG, notice, outcome


def work(translator, numbers, **fields):
    return [
        outcome(translator, n, profile="team", source=f"{translator} {n + 1}", **fields)
        for n in numbers
    ]


TAUGHT = (Origin(OriginKind.PAIR, "ana", 6, "sitting", "sentado"),)
LOSS = work("bo", [3], suggestion=WRONG, origins=TAUGHT)
RUN = [notice("run-start"), *work("ana", range(30)), *work("bo", range(3)), *LOSS]
RUN += work("bo", range(4, 25))


@pytest.fixture
def live(site, page):
    site.start()
    site.feed(RUN)
    page.goto(site.url)
    expect(page.locator("#name")).to_have_text("bo")
    return page


def first_source(page):
    return page.locator(".segment dd").first


def click_point(page, number, of):
    curve = page.locator("#own-curve .u-over")
    curve.click(position={"x": curve.bounding_box()["width"] * number / of, "y": 30})


def follow_a_loss_to_its_teacher(page):
    click_point(page, 4, of=25)
    expect(first_source(page)).to_have_text("bo 4")
    expect(page.locator(".origins .pairs")).to_have_text("sitting → sentado")
    page.get_by_role("button", name="ana, segment 7").click()
    expect(page.locator("#name")).to_have_text("ana")
    expect(first_source(page)).to_have_text("ana 7")


def test_a_point_opens_its_segment_and_that_opens_its_teachers(live):
    follow_a_loss_to_its_teacher(live)
    live.reload()
    expect(first_source(live)).to_have_text("ana 7")


def test_buttons_reach_every_point_too(live):
    steps = {"Worst": "bo 4", "Earlier": "bo 3", "Later": "bo 4", "Latest": "bo 25"}
    for button, source in steps.items():
        live.get_by_role("button", name=button).press("Enter")
        expect(first_source(live)).to_have_text(source)


@pytest.mark.parametrize(("label", "status"), [("", "Finished"), ("interrupted", "Interrupted")])
def test_it_can_be_explored_after_the_run_has_taken_its_server_away(site, live, label, status):
    site.feed([notice("run-end", 31, label=label)])
    site.stop()
    expect(live.locator("#connection-error")).to_contain_text("which you can explore")
    expect(live.locator("#status")).to_have_text(status)
    expect(live.locator("#tiles")).to_contain_text("0 active")
    follow_a_loss_to_its_teacher(live)
    live.get_by_role("button", name="Difference").click()
    expect(names(live)).to_have_text(["ana", "bo"])
    live.get_by_label("Find a translator").fill("BO")
    expect(names(live)).to_have_text(["bo"])


def test_a_pause_holds_every_figure_whatever_is_clicked(site, live):
    top = live.locator(".top").inner_text()
    with live.expect_response(re.compile("/copy")):
        live.get_by_role("button", name="Pause").click()
    site.feed(work("ana", range(30, 40)) + work("cy", [0]))
    live.get_by_role("button", name="ana", exact=True).click()
    expect(live.locator("#about")).to_contain_text("30 segments")
    expect(first_source(live)).to_have_text("ana 30")
    live.get_by_role("button", name="Translator").click()
    expect(names(live)).to_have_text(["ana", "bo"])
    expect(live.locator("#status")).to_have_text("Paused")
    assert live.locator(".top").inner_text() == top

    site.feed([notice("erasure", 50, profile="team", translator="ana", label="entries")])
    expect(live.locator("#segments")).to_have_text(re.compile("^Segment 30 is not kept[^:]*: it"))
    site.feed([notice("run-end", 51)])
    site.stop()
    expect(live.locator("#status")).to_have_text("Finished")
    expect(names(live)).to_have_count(2)
    live.get_by_role("button", name="Resume").click()
    expect(names(live)).to_have_text(["ana", "bo", "cy"])


def test_the_address_names_the_run_and_a_newer_one_is_only_offered(site, live):
    expect(live).to_have_url(re.compile("#run=monday&"))
    address = live.url
    site.feed([outcome("cy", 99, run="tuesday")])
    expect(live.locator("#other-run")).to_contain_text("There is a newer run")
    expect(names(live)).to_have_text(["bo", "ana"])
    live.get_by_role("button", name="Open tuesday").click()
    expect(names(live)).to_have_text(["cy"])
    live.goto(address)
    expect(names(live)).to_have_text(["bo", "ana"])
    live.get_by_label("Run", exact=True).select_option("tuesday")
    expect(live).to_have_url(re.compile("#run=tuesday&"))


def test_a_link_to_a_run_that_is_gone_does_not_show_another(site, live):
    live.goto(f"{site.url}/#run=sunday&page=x&segment=-1&sort=none")
    expect(live.locator("#other-run")).to_contain_text("The monitor has no run sunday")
    expect(live.locator("#run")).to_be_hidden()


def test_a_run_in_trouble_is_never_called_live(site, live):
    site.feed([notice("heartbeat", 30)])
    steps = [(45, 0, "Stalled", "heartbeats"), (45, None, "Unreachable", "Kafka does not answer")]
    for seconds, site.lag, status, reason in [*steps, (90, 0, "Interrupted", "fell silent")]:
        site.aggregator.clock = lambda seconds=seconds: START + seconds
        expect(live.locator("#status:not(.gain)")).to_have_text(status)
        expect(live.get_by_role("alert")).to_contain_text(reason)
