import re

import pytest
from playwright.sync_api import expect

from onlinemt.profile.settings import Mode
from simulator.report.comparison import (
    ComparedRun,
    findings,
    lead,
    read_runs,
    side_by_side,
    write_page,
)
from tests.browser import overflows
from tests.replies import NEAR, WRONG, difference, outcome


def outcomes(numbers, translator="ana", **fields):
    return [outcome(translator, n, source=f"Sitting {n} is closed.", **fields) for n in numbers]


def test_runs_are_paired_on_the_segments_that_they_share_whoever_played_them(write_run):
    static = ComparedRun(write_run(outcomes(range(30), suggestion=NEAR), "static"))
    full = ComparedRun(write_run(outcomes(range(45, 9, -1), "bo"), "full"))

    better, worse = lead(full, static), lead(static, full)

    assert (len(better), better.gain) == (20, pytest.approx(difference(outcome())))
    assert better.verdict.clean_gain.p_value < 0.001
    assert (worse.gain, worse.verdict.clean_gain.is_significant) == (-better.gain, True)
    assert (lead(full, full).gain, lead(full, full).verdict.clean_gain.p_value) == (0, 1)


@pytest.mark.parametrize("seeds", ["a", "abcd"])
def test_three_wins_are_too_few_to_tell_however_often_replayed(write_run, seeds):
    def played(**fields):
        return [each for seed in seeds for each in outcomes(range(3), seed, **fields)]

    static = ComparedRun(write_run(played(suggestion=NEAR), "static"))
    full = ComparedRun(write_run(played(), "full"))
    assert lead(full, static).verdict.clean_gain.p_value == 1


def test_the_command_prints_a_table_and_writes_a_page(write_run, catstream, tmp_path, monkeypatch):
    write_run(outcomes(range(12), suggestion=NEAR), "static")
    write_run(outcomes(range(12)), "[bold]<b>")
    write_run(outcomes(range(50, 55)), "other")
    monkeypatch.chdir(tmp_path)

    done = catstream("compare", "static", "[bold]<b>", "other", "--out", "pages/all.html")

    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[0].startswith("[bold]<b> is better than static")
    assert "other shares no segment with the first run, and is not ranked." in lines
    assert "static [bold]<b> other" in lines
    assert "Segments shared with the first 12 none" in lines
    assert "[bold]&lt;b&gt;" in (tmp_path / "pages/all.html").read_text("utf-8")


def test_a_folder_that_is_no_run_is_named(write_run, catstream, tmp_path):
    done = catstream("compare", write_run([outcome()]), tmp_path / "absent")
    assert done.returncode == 2
    assert "absent is not a finished run" in done.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_on_a_phone_the_better_model_is_named_first_though_it_gains_less(write_run, page, order):
    weak = outcomes(range(30), baseline=WRONG, suggestion=NEAR)
    strong = outcomes(range(30), baseline="Se levanta la sesión")
    folders = [write_run(weak, "weak", {"model": "a"}), write_run(strong, "strong", {"model": "b"})]
    runs = read_runs(folders[::order])
    assert difference(weak[0]) > difference(strong[0])
    write_page(runs, out := folders[0] / "comparison.html")

    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(out.as_uri())

    expect(page.locator("h1")).to_have_text(
        "strong is better than weak, and that is unlikely to be chance (p < 0.001); "
        "the two differ in model."
    )
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    expect(page.locator(".verdict")).to_contain_text("Their baselines differ")
    expect(page.locator("#settings td")).to_have_text(["a", "b"][::order])
    assert not overflows(page)


STATIC = {"suggestion": NEAR, "mode": Mode.STATIC}


@pytest.mark.parametrize(
    ("played", "sentence"),
    [
        (
            [outcomes(range(3), **STATIC), outcomes(range(3))],
            r"b is not clearly better than a: .* \(p = 1.000\); the two differ in mode\.",
        ),
        (
            [outcomes(range(9)), outcomes(range(9))],
            "a and b score the same .*; the two record the same settings",
        ),
        ([outcomes([0]), outcomes([1])], "These runs cannot be ranked"),
        ([[], []], "These runs cannot be ranked"),
        (
            [outcomes(range(20), **fields) for fields in ({"suggestion": WRONG}, {}, STATIC)],
            "b is better than the next best, c, .* differ in mode",
        ),
    ],
)
def test_the_first_sentence_claims_no_more_than_the_segments_show(write_run, played, sentence):
    folders = [write_run(each, name) for each, name in zip(played, "abc", strict=False)]
    assert re.match(sentence, findings(read_runs(folders))[0])


def test_a_run_of_several_variants_is_compared_by_its_last_that_learns(write_run):
    several = write_run(outcomes(range(20)) + outcomes(range(20), **STATIC), "several")
    runs = read_runs([write_run(outcomes(range(20), **STATIC), "static"), several])
    assert findings(runs)[0].startswith("several is better than static")
    assert ["Edit rate, adaptive", "20%", "0%"] in side_by_side(runs)
