import csv

import pytest

TEAM = """
    translators = 3
    team_size = 3
    interleave = true
    segments = 10
    kinds = [{kind = "faithful", share = 2}, {kind = "poisoner"}]
"""


@pytest.fixture
def sweep(command, scenario, toy_corpus, toy_model_folder):
    def sweep(*flags, text=TEAM, **expected):
        given = toy_corpus, "--model", toy_model_folder, scenario(text)
        return command("sweep", *given, *flags, **expected)

    return sweep


def table(run):
    return list(csv.DictReader((run.folder / "sweep.csv").read_text("utf-8").splitlines()))


def test_a_sweep_tabulates_the_runs_that_simulate_would_play(sweep, simulate, scenario):
    run = sweep("--vary=kinds.poisoner.options.rate=0,0.5", "--seed=1", "--kind=faithful")
    honest, poisoned = table(run)
    alone = simulate(scenario(TEAM), "--seed=1")
    shown = [r["suggestion"].lower() for r in alone.rows if r["kind"] == "faithful"]
    carrying = sum("poison" in text for text in shown)
    assert alone.summary["kinds"]["faithful"]["verdict"]["taught_errors"] == carrying
    assert all("Taught errors" in text for text in (alone.output, alone.report))

    errors = "Suggestions with a taught error"
    assert float(poisoned[errors]) == carrying > float(honest[errors]) == 0
    saving = 100 * alone.summary["kinds"]["faithful"]["verdict"]["saving"]["value"]
    low, value, high = (
        float(poisoned[f"Editing saved, %{end}"]) for end in (", low", "", ", high")
    )
    assert low < value == pytest.approx(saving, abs=1e-3)
    assert value < high
    assert float(poisoned["Gain over the first"]) < float(honest["Gain over the first"]) == 0
    assert "kinds.poisoner.options.rate" in (run.folder / "sweep.svg").read_text("utf-8")


def test_an_interrupted_sweep_resumes_and_a_changed_input_plays_again(sweep, tmp_path, monkeypatch):
    habits = tmp_path / "habits.py"
    habits.write_text(
        "import os, signal\n"
        "def edit(segment, stop: bool):\n"
        "    if stop and segment.number == 2 and os.environ.pop('STOP', ''):\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "    return segment.reference\n"
    )
    text = 'translators = 1\nsegments = 9\nkinds = [{kind="habits.py:edit", options={stop=false}}]'
    flags, out = ("--vary=kinds.edit.options.stop=false,true", "--seed=0"), tmp_path / "out"
    monkeypatch.setenv("STOP", "yes")
    assert "resumes" in sweep(*flags, text=text, out=out, status=1).errors

    resumed = sweep(*flags, text=text, out=out)
    assert "Run 1 of 2" not in resumed.errors
    first, second = ([*row.values()][1:] for row in table(resumed))
    assert first == second

    habits.write_text("def edit(segment, stop): return 'Otra cosa.'")
    assert "Run 1 of 1" in sweep("--vary=segments=9", "--seed=0", text=text, out=out).errors


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary=kinds.poisoner.options.rate=0.5,2", "rate = 2"),
        ("--vary=mode=full,fast", "'fast'"),
        ("--vary=faults.kill_worker=0,1", "needs --kafka local"),
        ("--vary=start_from=[],['absent.tmx']", "absent.tmx"),
        ("--vary=kinds.poisoner.share=1,0 --kind=poisoner", "no translator of that kind"),
        ("--vary=segments", "write a key and values"),
        ("--vary=segments=[1", "not TOML"),
        ("--vary=seed=1,2", "--seed"),
        ("--vary=segments=1 --vary=segments=2", "twice"),
    ],
)
def test_bad_input_is_refused_before_any_run(sweep, flags, cause):
    run = sweep(*flags.split(), status=2)
    assert cause in run.errors
    assert not run.folder.exists()
