from itertools import accumulate
from math import isnan

import pytest
from lxml import html
from playwright.sync_api import expect

from onlinemt.profile.origins import Origin, OriginKind
from onlinemt.profile.settings import Mode
from onlinemt.scoring.verdict import Method
from simulator.analysis.figures import band
from simulator.analysis.folder import read_rows, read_summary
from simulator.analysis.summary import ThresholdCheck, TimedNotice
from simulator.report import plots
from simulator.report.page import write_report
from simulator.report.plots import plot_blocks
from tests.browser import overflows
from tests.replies import (
    LEARNER_TILES,
    MARKUP,
    NEAR,
    NEGATED,
    RIGHT,
    START,
    WRONG,
    mixed_outcomes,
    outcome,
    released,
)

BLOCKS = [
    outcome(f"block-{block}", seq, mode=mode, suggestion=suggestion)
    for mode, suggestion in [(Mode.STATIC, NEAR), (Mode.FULL, RIGHT)]
    for block in range(1, 6)
    for seq in range(4)
]


def report(folder):
    return html.parse(write_report(folder)).getroot()


def words(element):
    return " ".join(element.text_content().split())


def cells(table):
    return [[words(cell) for cell in row] for row in table.iterfind(".//tbody/tr")]


def test_it_says_how_much_editing_was_saved_in_each_band(write_run):
    # WRONG needs 4 edits, NEAR 1 and RIGHT none.
    exact = [outcome(seq=n, baseline=WRONG, match=100) for n in range(2)]
    close = [outcome(seq=2, suggestion=WRONG, match=80)]
    new = [outcome(seq=n, baseline=WRONG, suggestion=NEAR, match=74) for n in range(3, 6)]

    page = report(write_run(exact + close + new))

    assert words(page.find(".//h1")) == "Learning from post-edits saved 67% of the editing."
    savings = page.get_element_by_id("savings")
    rows = {row[0]: row[1:5] for row in cells(savings)}
    assert rows[band(100)] == ["2", "8", "0", "100%"]
    assert rows[band(90)] == ["0", "0", "0", "–"]
    assert rows[band(80)] == ["1", "1", "4", "−300%"]
    assert rows["All"] == ["6", "21", "7", "67%"]
    assert (
        "On the 3 segments with no close match, learning saved 75% of the editing: "
        "3 words to edit instead of 12." in words(savings)
    )
    assert "On the 1 fuzzy match, learning added 300% to the editing" in words(savings)


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([], "No segment was scored."),
        ([outcome(suggestion=NEAR)], "saved no editing."),
        ([outcome(suggestion=WRONG)], "added 300% to the editing."),
        ([outcome(baseline=RIGHT, suggestion=NEAR)], "where the baseline needed none."),
    ],
)
def test_it_does_not_flatter(write_run, outcomes, verdict):
    assert words(report(write_run(outcomes)).find(".//h1")).endswith(verdict)


def test_trouble_comes_first_and_translators_worst_first(write_run):
    folder = write_run(
        [outcome("ana"), outcome("bo", suggestion=WRONG)],
        interrupted=True,
        warnings=["Documents were reused."],
        thresholds=[
            ThresholdCheck("max_lag", 5, 9, False),
            ThresholdCheck("max_errors", 0, 0, True),
        ],
    )
    page = report(folder)
    assert [words(alert)[:28] for alert in page.find_class("alert")] == [
        "This run was interrupted. Th",
        "The threshold max_lag failed",
        "Documents were reused.",
    ]
    assert [row[0] for row in cells(page.get_element_by_id("translators"))] == ["bo", "ana"]
    assert "Clean gain" not in words(page.get_element_by_id("translators"))


@pytest.mark.parametrize(("fields", "tiles"), LEARNER_TILES)
def test_it_shows_only_the_updates_that_the_learner_has(write_run, fields, tiles):
    (shown,) = report(write_run([outcome(**fields)])).find_class("tiles")
    assert [words(title) for title in shown.iterfind(".//dt")][3:] == ["Wins", *tiles]


def test_its_size_does_not_grow_with_the_translators(write_run):
    assert write_report(write_run(mixed_outcomes(3000, 1))).stat().st_size < 300_000


def test_an_experiment_has_a_panel_per_mode_and_its_own_tables(write_run):
    table = {"title": "By block", "note": "", "columns": ["Block", "p"], "rows": [["1", 0.0004]]}
    page = report(write_run(BLOCKS, settings={"blocks": 5}, details={"tables": [table]}))
    assert [words(title) for title in page.iterfind(".//figcaption/h3")] == ["static", "full"]
    assert cells(page.xpath("//section[h2='By block']")[0]) == [["1", "0.0004"]]
    assert "Did it keep up?" not in words(page)


def test_the_block_plot_adds_up_each_blocks_differences(write_run):
    rows = list(read_rows(write_run(BLOCKS)))
    static, full = plot_blocks(rows).axes
    climb = list(accumulate([rows[-1].difference] * 4, initial=0))
    assert [list(line.get_ydata()) for line in static.lines[:5]] == [[0] * 5] * 5
    assert [list(line.get_ydata()) for line in full.lines[:5]] == [pytest.approx(climb)] * 5


def test_in_a_browser_it_needs_nothing_else_and_markup_stays_text(write_run, page):
    text = f"{MARKUP} $x^$"
    folder = write_run(
        [outcome(text, kind=text, source=text, suggestion=text, learned=((text, text),))],
        run=text,
        warnings=[text],
        notices=[TimedNotice(0.0, "fault", text)],
        lag=[(1.0, 3)],
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(url := write_report(folder).as_uri())

    expect(page.locator("#translators tbody th")).to_have_text(text)
    expect(page.locator(".segment dd").first).to_have_text(text)
    expect(page.locator("figure .narrow svg").first).to_be_visible()
    assert page.locator("script, img").count() == 0
    assert requests == [url]
    assert not overflows(page)


def test_it_counts_check_failures_and_shows_where_learning_added_one(write_run):
    page = report(write_run([outcome(), outcome(seq=1, suggestion=NEGATED)]))
    assert "cased" in words(page.find_class("tiles")[0])
    checks = page.get_element_by_id("checks")
    assert cells(checks) == [["faithful", "0 → 0", "0 → 0", "0 → 0", "0 → 1"]]
    assert f"{NEGATED}fails negation" in words(checks)


def test_a_run_of_the_first_release_has_no_checks_and_no_cased_bleu(write_run):
    page = report(write_run([released(outcome())]))
    assert page.get_element_by_id("checks", None) is None
    assert "cased" not in words(page.find_class("tiles")[0])


def test_translators_are_ranked_by_clean_gain(write_run):
    poisoned = [outcome("cy", n, altered=True, clean_difference=-9) for n in range(3)]
    table = report(write_run([outcome(), *poisoned])).get_element_by_id("translators")
    assert cells(table)[0][:4] == ["cy", "faithful", "−27.0", "100%"]
    assert "1 of 2 did worse" in words(table)
    assert "cy altered many of their post-edits" in words(table)


def test_short_losses_are_shown_and_leave_room_for_long_ones(write_run):
    short = {"baseline": "Abrir", "suggestion": "Cerrar", "reference": "Abrir"}
    losses = [outcome(seq=n, source=f"Open {n}", **short) for n in range(9)]
    page = report(write_run([*losses, outcome(seq=9, suggestion=WRONG)]))
    sources = page.xpath("//section[h2='Where it hurt most']//dd[1]/text()")
    assert sources == ["The sitting is closed.", "Open 0", "Open 1", "Open 2"]


def test_a_point_of_a_curve_opens_its_segment_and_says_who_taught_it(write_run, page):
    taught = (Origin(OriginKind.PAIR, "bo", 6, "sitting", "sentado"),)
    work = [outcome(seq=n, source=f"Item {n + 1}") for n in range(20)]
    work[4] = outcome(seq=4, source="Item 5", suggestion=WRONG, origins=taught)
    page.goto(write_report(write_run(work)).as_uri())
    opened, curve = page.locator(".points .segment:visible"), page.locator(".points")

    expect(opened.locator(".origins")).to_have_text("sitting → sentadobo, segment 7")
    curve.click(position={"x": curve.bounding_box()["width"] * 12.5 / 20, "y": 40})
    expect(opened).to_contain_text("Item 13")
    page.keyboard.press("ArrowLeft")
    expect(opened).to_contain_text("Item 12")


def test_a_long_curve_keeps_its_largest_steps(write_run):
    work = [outcome(seq=n, suggestion=WRONG if n == 700 else NEAR) for n in range(1000)]
    (curve,) = report(write_run(work)).find_class("points")
    assert len(curve.findall("input")) == 100
    assert curve.xpath("input[@checked]/@title") == ["Segment 701"]


def test_a_wait_is_drawn_when_it_began(write_run):
    late = outcome("bo", time=START + 45, shown_at=START + 12.2, latency_ms={"request": 2000})
    folder = write_run([*(outcome(seq=n) for n in range(50)), late])
    _, (times, p99) = plots.latency(read_summary(folder))
    assert [time for time, wait in zip(times, p99, strict=True) if wait > 1000] == [10.25]
    assert isnan(p99[list(times).index(11.25)])


def test_faults_and_errors_are_counted_and_drawn_over_time(write_run):
    fields = {"event_faults": {"late": [1.0, 8.0]}, "error_times": [5.0], "counts": {"errors": 1}}
    folder = write_run([outcome()], **fields)
    page = report(folder)
    assert words(page.find_class("alert")[0]).startswith("This run had 1 error.")
    assert "late (2) error (1)" in words(page.get_element_by_id("faults"))
    (axes,) = plots.faults(plots.fault_times(read_summary(folder)), 10, 5).axes
    assert [list(line.get_xdata()) for line in axes.lines] == [[1, 8], [5]]


def test_a_gain_in_one_document_is_not_called_sure_above_an_interval_that_holds_zero(write_run):
    def played(n):
        shown = RIGHT if n < 20 else NEAR
        return outcome(seq=n, source=f"Item {n}", document=str(n // 20), suggestion=shown)

    folder = write_run(map(played, range(120)))
    summary = read_summary(folder)
    _, gain, saved, *_ = summary.tables("intervals")[0]["rows"][0]
    assert summary.published_p_value < 0.001  # It ignores the documents.
    assert (gain.is_significant, saved.is_significant) == (False, False)
    assert saved.p_value == pytest.approx(summary.p_value)
    (verdict,) = report(folder).find_class("verdict")
    assert "The saving could be chance (95% interval −26% to 60%, p = 0.363)." in words(verdict)


def test_a_logs_mt_is_named_as_the_baseline_with_its_bias(write_run):
    method = report(write_run([outcome(method=Method.LOGGED)])).get_element_by_id("method")
    assert "the MT that the log's translators were shown" in words(method)
    assert "understates the saving" in words(method)


def test_harm_to_one_kind_is_named_though_the_whole_run_gains(write_run):
    gains = [outcome(seq=n, source=f"Item {n}", baseline=WRONG) for n in range(40)]
    worse = {"kind": "lazy", "baseline": RIGHT, "suggestion": NEAR}
    losses = [outcome("bo", n, source=f"Item {n}", **worse) for n in range(10)]
    page = report(write_run(gains + losses))
    assert "saved" in words(page.find(".//h1"))
    assert "harmful for the lazy translators" in words(page.get_element_by_id("quality"))
