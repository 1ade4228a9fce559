import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from onlinemt.profile.origins import Origin, OriginKind
from onlinemt.scoring.verdict import Method
from tests.agents.monitor.helpers import names
from tests.browser import overflows
from tests.replies import (
    LEARNER_TILES,
    MARKUP,
    NEAR,
    NEGATED,
    WRONG,
    difference,
    error,
    mixed_outcomes,
    notice,
    outcome,
    released,
)

WINS = [outcome("ana", seq, source=f"Item {seq}") for seq in range(30)]
LOSSES = [outcome("bo", seq, suggestion=WRONG, kind="poisoner") for seq in range(10)]
MARKS = [
    notice("stage", 5, label="spike: 100 requests/s"),
    notice("fault", 12, label="kill worker"),
]


def headline(outcomes):
    return f"{sum(map(difference, outcomes)):+,.1f}".replace("-", "−")


def colours_drawn(page, chart):
    """The colours that are solid over a good stretch of a chart's canvas."""
    return page.locator(f"{chart} canvas").evaluate(
        """canvas => {
          const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          const counts = {};
          for (let i = 0; i < data.length; i += 4) {
            if (data[i + 3] < 255) continue;
            const hex = ((1 << 24) | data[i] << 16 | data[i + 1] << 8 | data[i + 2]).toString(16);
            counts[hex.slice(1)] = (counts[hex.slice(1)] ?? 0) + 1;
          }
          return Object.keys(counts).filter(hex => counts[hex] > 100);
        }"""
    )


@pytest.fixture
def live(site, page):
    site.start()
    site.feed(WINS + LOSSES + MARKS)
    page.goto(site.url)
    expect(page.locator("#difference")).to_have_text(headline(WINS + LOSSES))
    return page


def test_it_follows_a_run_from_before_its_start_to_after_its_end(site, page):
    page.goto(site.start())
    expect(page.locator("#empty")).to_be_visible()
    site.feed([notice("run-start")])
    expect(page.locator("#verdict")).to_have_text("Waiting for the first post-edit")
    site.feed(WINS[:3])
    expect(page.locator("#verdict")).to_have_text("Too early to tell")
    site.feed(WINS)
    expect(page.locator("#verdict")).to_have_text("Learning saves editing so far")
    expect(page.locator("#difference")).to_have_text(headline(WINS))
    expect(page.locator("#lag")).to_have_text("7")
    site.feed([notice("run-end", 31)])
    expect(page.locator("#status")).to_have_text("Finished")
    expect(page.locator("#verdict")).to_have_text("Learning saves editing")
    site.stop()
    expect(page.get_by_role("alert")).to_contain_text("final figures")


@pytest.mark.parametrize(
    ("suggestion", "verdict"),
    [(WRONG, "Learning is harmful so far"), (NEAR, "Level with the baseline")],
)
def test_it_does_not_flatter(site, page, suggestion, verdict):
    site.start()
    site.feed(outcome(seq=n, source=f"Item {n}", suggestion=suggestion) for n in range(30))
    page.goto(site.url)
    expect(page.locator("#verdict")).to_have_text(verdict)


@pytest.mark.parametrize(("fields", "tiles"), LEARNER_TILES)
def test_it_shows_only_the_updates_that_the_learner_has(site, page, fields, tiles):
    site.start()
    site.feed([outcome(**fields)])
    page.goto(site.url)
    titles = ["Corpus BLEU", "Edit rate", "Suggestions changed", "Check failures", "Wins", *tiles]
    titles += ["Translators", "Events rejected"]
    expect(page.locator("#tiles dt")).to_have_text(titles)


def test_a_reload_shows_the_whole_history_and_the_same_translator(live):
    live.get_by_role("button", name="ana").click()
    live.reload()
    expect(live.locator("#name")).to_have_text("ana")
    expect(live.locator("#legend li")).to_contain_text(["faithful", "poisoner"])
    expect(live.locator("#marks li")).to_have_text(
        ["1 spike: 100 requests/s, 0:05", "2 kill worker, 0:12"]
    )
    live.locator("#curves .u-over").hover(position={"x": 1, "y": 50})
    expect(live.locator("#curves .tip")).to_contain_text("0:00")


def test_the_worst_translator_comes_first_with_the_reasons(live):
    expect(names(live)).to_have_text(["bo", "ana"])
    expect(live.locator("#name")).to_have_text("bo")
    latest = live.locator(".segment").first
    expect(latest).to_contain_text("Segment 10")
    expect(latest.locator("del")).to_have_text(["cierra", "El sentado es cerrado"])
    expect(latest.locator("ins")).to_have_text("Se levanta la sesión")
    expect(latest.locator(".pairs li")).to_have_text(
        ["is closed → se levanta", "closed → cierra −0.10"]
    )


def test_the_keyboard_sorts_and_chooses_and_keeps_its_place(site, live):
    while live.evaluate("document.activeElement.textContent") != "Translator":
        live.keyboard.press("Tab")
    live.keyboard.press("Enter")
    expect(names(live)).to_have_text(["ana", "bo"])
    expect(live.locator("[aria-sort=ascending]")).to_have_text("Translator")
    for key in ["Tab"] * 5 + ["ArrowDown", "ArrowUp", "Enter"]:
        live.keyboard.press(key)
    expect(live.locator("#name")).to_have_text("ana")
    site.feed([outcome("abe")])
    expect(names(live)).to_have_text(["abe", "ana", "bo"])
    expect(live.get_by_role("button", name="ana")).to_be_focused()


def test_it_says_when_the_connection_is_lost_and_recovers(site, live):
    site.stop()
    expect(live.get_by_role("alert")).to_contain_text("The connection is lost")
    expect(live.locator("#status")).to_have_text("Disconnected")
    site.start()
    expect(live.locator("#status")).to_have_text("Live")
    expect(live.get_by_role("alert")).to_be_hidden()


def test_markup_stays_text_and_fits_a_phone(site, page):
    site.start()
    texts = ("run", "kind", "document", "source", "baseline", "suggestion", "reference")
    pairs = {"learned": ((MARKUP, "x" * 300),), "reweighted": ((MARKUP, MARKUP, 1.0),)}
    pairs["origins"] = (Origin(OriginKind.PAIR, MARKUP, 0, MARKUP, MARKUP),)
    site.feed([outcome(MARKUP, **dict.fromkeys(texts, MARKUP), **pairs)])
    site.feed([notice("fault", run=MARKUP, label=MARKUP)])
    site.feed([notice("event-fault", run=MARKUP, label=MARKUP), error(run=MARKUP, reason=MARKUP)])
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(site.url)
    places = "#name", "#rows th", "#legend", "#marks", "#runs", "#faults", "#errors", ".teacher"
    for place in *places, ".segment dd >> nth=3":
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("body script, body img").count() == 0
    assert not overflows(page)


def test_the_curves_take_the_colours_of_light_and_dark(live):
    assert {"0a9680", "4263eb"} <= set(colours_drawn(live, "#curves"))
    live.emulate_media(color_scheme="dark")
    expect(live.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")
    live.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    assert {"3ddbb8", "7f9cff"} <= set(colours_drawn(live, "#curves"))


def test_ten_thousand_translators_cost_the_page_no_more_than_a_screenful(site, page):
    site.start()
    site.feed(mixed_outcomes(10_000, 1))
    with page.expect_response(re.compile("/state")) as answer:
        page.goto(site.url)
    expect(page.locator("#range")).to_have_text("1 to 16 of 10,000")
    assert len(answer.value.body()) < 40_000
    assert page.locator("body *").count() < 600
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#range")).to_have_text("17 to 32 of 10,000")
    page.get_by_label("Find a translator").fill("T09876")
    expect(names(page)).to_have_text(["t09876"])


def test_a_token_is_asked_for_once_and_leaves_the_address(site, page):
    page.goto(site.start(token="open sesame"))
    site.feed(WINS)
    page.get_by_label("Token").fill("open sesame")
    page.keyboard.press("Enter")
    expect(page.locator("#difference")).to_have_text(headline(WINS))
    assert "sesame" not in page.url


def test_it_shows_which_checks_learning_fails(site, page):
    site.start()
    site.feed([released(outcome())])
    page.goto(site.url)
    expect(page.locator("#tiles")).to_contain_text("Corpus BLEU")
    expect(page.locator("#tiles")).not_to_contain_text("Check failures")
    site.feed([outcome(seq=1, suggestion=NEGATED)])
    expect(page.locator("#tiles .loss")).to_have_text("negation 0 → 1")
    expect(page.locator("#segments .failure")).to_have_text(["fails negation"])


def test_translators_are_ranked_by_clean_gain_and_one_who_alters_many_is_not_green(site, page):
    site.start()
    site.feed(WINS[:3] + [outcome("cy", n, altered=True, clean_difference=-9) for n in range(5)])
    site.feed(outcome("di", n, altered=n > 0) for n in range(4))
    page.goto(site.url)
    expect(names(page)).to_have_text(["cy", "ana", "di"])
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Clean gain")
    expect(page.locator("#rows .clean .loss")).to_have_text("−45.0")
    expect(page.locator("#rows .failure")).to_have_text(["100%", "75%"])
    expect(page.locator("#rows tr:has(.gain) th")).to_have_text(["ana"])
    expect(page.locator("#losing")).to_have_text("1 of 3 behind the baseline, by clean gain")
    expect(page.locator("#altering")).to_have_text("cy, di altered many of their post-edits")


def test_a_gain_on_altered_post_edits_alone_is_not_called_a_win(site, page):
    site.start()
    site.feed(replace(each, altered=True, clean_difference=-1) for each in WINS)
    page.goto(site.url)
    expect(page.locator("#verdict")).to_have_text("Learning is harmful so far")
    expect(page.locator("#clean-gain b")).to_have_text("−30.0")


def test_for_real_people_it_reports_the_editing_done_and_claims_no_saving(site, page):
    site.start()
    site.feed(replace(each, method=Method.SHARED) for each in WINS)
    page.goto(site.url)
    expect(page.locator("#verdict")).to_have_text("Only a control can show a saving")
    expect(page.locator("#evidence")).to_have_text("0.0 edits per 100 words over 30 segments")
    expect(page.locator("#measured")).to_contain_text("this is no saving")
    expect(page.locator("#tiles .card", has_text="Edit rate")).not_to_contain_text("→")


def test_faults_and_errors_are_drawn_where_they_happened(site, live):
    site.feed([notice("event-fault", at, label="late") for at in (3, 20, 20.001)] + [error(10)])
    expect(live.locator("#faults li")).to_have_text(["error 1", "late 3"])
    expect(live.locator("#errors")).to_contain_text(re.compile("^1 error.*HTTP 429"))
    axis, late = (live.locator(part).last.bounding_box() for part in ("#curves .u-over", "path"))
    seconds = [29 * (x - axis["x"]) / axis["width"] for x in (late["x"], late["x"] + late["width"])]
    assert seconds == pytest.approx([3, 20], abs=0.3)
