import pytest

from simulator.report.comparison import ComparedRun, paired_test
from tests.replies import NEAR, difference, outcome


def outcomes(numbers, translator="ana", **fields):
    return [outcome(translator, n, source=f"Sitting {n} is closed.", **fields) for n in numbers]


def test_runs_are_paired_on_the_segments_that_they_share_whoever_played_them(write_run):
    static = ComparedRun(write_run(outcomes(range(30), suggestion=NEAR), "static"))
    full = ComparedRun(write_run(outcomes(range(45, 9, -1), "bo"), "full"))

    better, worse = paired_test(full, static), paired_test(static, full)

    assert (better.segments, better.mean) == (20, pytest.approx(difference(outcome())))
    assert better.p_value < 0.001
    assert (worse.mean, worse.p_value) == (-better.mean, better.p_value)
    assert (paired_test(full, full).mean, paired_test(full, full).p_value) == (0, 1)


def test_three_wins_have_their_exact_two_sided_p_value(write_run):
    static = ComparedRun(write_run(outcomes(range(3), suggestion=NEAR), "static"))
    full = ComparedRun(write_run(outcomes(range(3)), "full"))
    assert paired_test(full, static).p_value == pytest.approx(2 / 2**3, abs=0.02)


def test_the_command_prints_a_table_and_writes_a_page(write_run, catstream, tmp_path, monkeypatch):
    write_run(outcomes(range(12), suggestion=NEAR), "static")
    write_run(outcomes(range(12)), "[bold]<b>")
    write_run(outcomes(range(50, 55)), "other")
    monkeypatch.chdir(tmp_path)

    done = catstream("compare", "static", "[bold]<b>", "other", "--out", "pages/all.html")

    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "static [bold]<b> other" in lines
    assert "Segments shared with the first 12 none" in lines
    assert "[bold]&lt;b&gt;" in (tmp_path / "pages/all.html").read_text("utf-8")


def test_a_folder_that_is_no_run_is_named(write_run, catstream, tmp_path):
    done = catstream("compare", write_run([outcome()]), tmp_path / "absent")
    assert done.returncode == 2
    assert "absent is not a finished run" in done.stderr
