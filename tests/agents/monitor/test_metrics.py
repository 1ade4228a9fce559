import re
from pathlib import Path
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from agents.monitor.aggregator import KEEP_FINISHED_SECONDS
from agents.monitor.run_stats import WINDOW
from onlinemt.scoring.verdict import Method
from streams.events import Rejection
from tests.programs import output_of
from tests.replies import (
    MARKUP,
    NEAR,
    NEGATED,
    RIGHT,
    START,
    WRONG,
    difference,
    mixed_outcomes,
    notice,
    outcome,
    released,
)

MANUAL = Path(__file__).parents[3] / "docs" / "metrics.md"
REJECTION = Rejection(run="monday", time=START, cause="malformed", reason="Not JSON.", id="0:5")


def scrape(site):
    with urlopen(f"{site.url}/metrics") as response:
        return response.read().decode()


def samples(site):
    return [s for family in text_string_to_metric_families(scrape(site)) for s in family.samples]


def value(site, name, **labels):
    (found,) = (
        sample.value
        for sample in samples(site)
        if sample.name == f"catstream_{name}" and labels.items() <= sample.labels.items()
    )
    return found


@pytest.fixture
def busy(site):
    site.start()
    outcomes = [outcome(), outcome(seq=1, suggestion=NEAR, step=0.0), outcome("bo", 0)]
    others = [REJECTION, notice("duplicate", id="0:6"), notice("recovery", run="", seconds=3.0)]
    site.feed(2 * (outcomes + others))
    return site


def test_a_saving_is_given_for_simulated_translators_and_none_for_real_people(site):
    site.start()
    shown = [RIGHT, RIGHT, NEAR, WRONG, RIGHT, RIGHT, RIGHT, RIGHT]
    work = [{"seq": n, "source": f"Item {n}", "suggestion": text} for n, text in enumerate(shown)]
    site.feed(outcome(**each) for each in work)
    site.feed(outcome(**each, run="serve", method=Method.SHARED) for each in work)

    assert value(site, "editing_saved_ratio") == 3 / 8
    assert value(site, "editing_saved_margin_ratio") > 3 / 8
    assert value(site, "p_value") > 0.05
    assert value(site, "time_saved_ratio") == pytest.approx(
        1 - (6 * 1.25 + 2.35 + 5.73) / (8 * 2.35)
    )
    assert value(site, "changes_total", result="worse") == 1
    assert value(site, "edit_ratio", run="serve") == 5 / 40
    served = {s.name for s in samples(site) if s.labels.get("run") == "serve"}
    assert not [name for name in served if re.search("saved|p_value|harm|changes", name)]


def test_each_figure_counts_a_repeated_reply_once(busy):
    gain = 2 * difference(outcome())
    assert value(busy, "cumulative_bleumix_difference", run="monday", mode="full") == gain
    assert value(busy, "windowed_bleumix_difference") == pytest.approx(gain / 3)
    assert value(busy, "segments_total") == 3
    assert value(busy, "comparisons_total", result="tie") == 1
    assert value(busy, "edit_ratio", system="baseline") == 3 / 15
    assert value(busy, "pa_updates_total") == 2
    assert value(busy, "pa_loss_sum") == 1
    assert value(busy, "phrases_added_total") == 3
    assert value(busy, "profile_bytes") == 2000
    assert value(busy, "active_translators") == 2
    assert value(busy, "latency_seconds_bucket", stage="translate", le="0.01") == 0
    assert value(busy, "latency_seconds_bucket", stage="translate", le="0.025") == 3
    assert value(busy, "consumer_lag_events") == 7
    assert value(busy, "rejected_events_total", cause="malformed") == 1
    assert value(busy, "duplicate_events_total") == 1
    assert value(busy, "recovery_seconds_sum") == 3


def test_the_window_forgets(site):
    site.start()
    losses = [outcome(seq=n, suggestion=WRONG) for n in range(WINDOW, 2 * WINDOW)]
    site.feed([outcome(seq=n) for n in range(WINDOW)] + losses)
    assert value(site, "windowed_bleumix_difference") == pytest.approx(difference(losses[0]))


def test_promtool_accepts_them_whatever_the_labels_hold(busy):
    awkward = f'{MARKUP[:20]}"}} 1\n\\'
    busy.feed([outcome(run=awkward, kind=awkward)])
    output_of("promtool", "check", "metrics", input=scrape(busy))
    assert value(busy, "segments_total", run=awkward, kind=awkward) == 1


def test_ten_thousand_translators_make_no_more_series_than_two(site):
    site.start()
    site.feed(mixed_outcomes(2, 1))
    few = len(samples(site))
    site.feed(mixed_outcomes(10_000, 1))
    assert len(samples(site)) == few


def test_kinds_without_end_share_one_label(site):
    site.start()
    site.feed(outcome(seq=n, kind=f"kind {n}") for n in range(500))
    counts = [s.value for s in samples(site) if s.name == "catstream_segments_total"]
    assert (len(counts), sum(counts)) == (17, 500)


def test_a_finished_runs_series_expire(busy):
    busy.feed([notice("run-end", 9)])
    assert value(busy, "run_finished") == 1
    busy.aggregator.clock = lambda: START + 2 * KEEP_FINISHED_SECONDS
    assert "monday" not in scrape(busy)


def test_the_manual_lists_every_metric(busy):
    served = set(re.findall(r"^# TYPE catstream_(\w+)", scrape(busy), re.MULTILINE))
    served = {name for name in served if not name.endswith("_created")}  # The client's own.
    assert set(re.findall(r"^\| `(\w+)` \|", MANUAL.read_text("utf-8"), re.MULTILINE)) == served


def test_check_failures_and_cased_bleu_are_by_system(site):
    site.start()
    site.feed([outcome(suggestion=RIGHT.upper()), outcome(seq=1, suggestion=NEGATED)])
    assert value(site, "check_failures_total", system="adaptive", check="negation") == 1
    assert value(site, "check_failures_total", system="baseline", check="negation") == 0
    cased, lower = (value(site, n, system="adaptive") for n in ("corpus_cased_bleu", "corpus_bleu"))
    assert 0 < cased < lower


def test_outcomes_of_the_first_release_give_no_made_up_zeros(site):
    site.start()
    site.feed([released(outcome())])
    names = {sample.name.removeprefix("catstream_") for sample in samples(site)}
    assert "corpus_bleu" in names
    assert not names & {"corpus_cased_bleu", "check_failures_total"}
