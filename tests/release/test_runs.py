"""The release's runs and scenarios are read whole, and its runs can be repeated."""

import os
from pathlib import Path

import pytest

from tests.release import run_use
from tests.release.recorded import assert_kept, assert_kept_in_form, released

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("stored")]
RUNS = released("runs")


def succeed(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", run_use.RUNS)
def test_a_run_is_exported_whole(catstream, name):
    succeed(catstream("export", f"runs/{name}", "--out", "out.csv"))
    assert_kept(RUNS[name], run_use.columns("out.csv"))


def test_runs_are_compared_with_the_same_figures(catstream):
    command = "compare", "runs/simulate", "runs/experiment", "--out", "out.html"
    printed = succeed(catstream(*command, env=os.environ | {"COLUMNS": "200"}))
    assert set(RUNS["compare"]) <= set(run_use.numbers(printed))
    assert "<svg" in Path("out.html").read_text("utf-8")


@pytest.mark.parametrize("name", run_use.RUNS)
def test_the_same_command_gives_the_same_run(catstream, name):
    succeed(catstream(*run_use.RUNS[name].split(), "--out", "again"))
    assert_kept_in_form(run_use.repeatable_rows(f"runs/{name}"), run_use.repeatable_rows("again"))
    then, now = run_use.summary(f"runs/{name}"), run_use.summary("again")
    assert then.keys() <= now.keys()
    assert_kept_in_form(run_use.repeatable_summary(then), run_use.repeatable_summary(now, then))
    assert Path("again/report.html").is_file()


@pytest.mark.parametrize("name", ["closed", "open"])
def test_a_scenario_with_stages_is_read_whole(catstream, name):
    succeed(catstream(*run_use.SIMULATE.split(), f"scenarios/{name}.toml", "--out", "again"))
    assert_kept(RUNS[name], run_use.summary("again")["settings"])
