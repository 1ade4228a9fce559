"""An engine that fails now and then, as one behind a network does."""

import pytest

ENGINE = """
from onlinemt.errors import EngineError

class Flaky:
    def __init__(self, failing, source_language, target_language):
        self.failing = failing

    def translate(self, source, size):
        if self.failing in source:
            raise EngineError("The engine did not answer in time.")
        return [(source, -1.0)]
"""


@pytest.fixture
def flaky(tmp_path, monkeypatch, command):
    """Runs a command on an installed engine that fails on the sources that hold a word.

    Of the corpus's 20 sources, every fifth holds `slow`, and all hold `Line`.
    """
    package = tmp_path / "site" / "flaky-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: flaky\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[catstream.engines]\nflaky = flaky:Flaky\n")
    (package.parent / "flaky.py").write_text(ENGINE)
    monkeypatch.syspath_prepend(package.parent)
    lines = (f"Line {n} is {'slow' if n % 5 == 4 else 'quick'}.\tLínea {n}.\n" for n in range(20))
    corpus = tmp_path / "text.tsv"
    corpus.write_text("en\tes\n" + "".join(lines), encoding="utf-8")

    def flaky(name, word, *flags, **expected):
        return command(name, corpus, "--engine", f"flaky:{word}", *flags, **expected)

    return flaky


def test_a_simulation_counts_each_failure_once_and_goes_on(flaky, scenario):
    flag = scenario("translators = 2\n[faults]\nduplicate = 0.5\nlate = 0.3\nmalformed = 0.3")
    run = flaky("simulate", "slow", flag)
    counts = run.summary["counts"]
    assert (counts["requests"], counts["errors"], run.summary["segments"]) == (20, 4, 16)
    assert counts["rejected"] == 4 + counts["malformed"]
    assert all("quick" in row["source"] for row in run.rows)
    assert "did not answer in time" in run.errors
    assert "did not answer in time" in run.report


def test_failures_count_against_the_threshold_of_errors(flaky, scenario):
    run = flaky("simulate", "slow", scenario("[thresholds]\nmax_errors = 3"), status=3)
    assert "max_errors is 3, and the run had 4" in run.errors


def test_a_simulation_that_scores_nothing_says_why(flaky):
    run = flaky("simulate", "Line", status=1)
    assert "Error: Nothing was scored" in run.errors
    assert "did not answer in time" in run.errors.splitlines()[-1]


def test_an_experiment_counts_each_failure_once_and_goes_on(flaky):
    run = flaky("experiment", "slow")
    assert (run.summary["counts"]["errors"], run.summary["segments"]) == (4, 16)
    assert all("quick" in row["source"] for row in run.rows)
    assert "full had 4 errors" in run.errors
    assert "did not answer in time" in run.report


def test_an_experiment_that_scores_nothing_says_why(flaky):
    run = flaky("experiment", "Line", status=1)
    assert "Nothing was scored. The engine did not answer in time." in run.errors
    assert not (run.folder / "summary.json").exists()
