"""Replaying a log of post-edits."""

import csv
import json

import pytest

from tests import toy

LANGUAGES = "--src", "en", "--tgt", "es"
WORDS = "--system=onlinemt.examples:WordForWord"
NAMES = ["Ana María", "<b>bo</b>", "cy"]


def save(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["time", "translator", "source", "mt", "post_edit", "seconds"], *rows]
        )
    return path


@pytest.fixture
def rows():
    """The MT leaves out the post-edit's first word."""
    return [
        (10 * number, NAMES[number % 3], source, target.partition(" ")[2], target, 4)
        for number, (source, target) in enumerate(toy.document(0, 18))
    ]


@pytest.fixture
def log(tmp_path, rows):
    return save(tmp_path / "log.csv", rows)


def in_order(run, *keys):
    lines = (run.folder / "segments.jsonl").read_text(encoding="utf-8").splitlines()
    return [tuple(map(json.loads(line).get, keys)) for line in lines]


def test_a_team_is_replayed_in_order_against_the_logged_mt(simulate, log, rows):
    run = simulate("--baseline", "logged", "--team-size", 3, corpus=log)
    played = in_order(run, "translator", "source", "baseline", "reference")
    assert played == [row[1:5] for row in rows]
    assert {row["edits_baseline"] for row in run.rows} == {1}
    assert "MT that the log" in run.output
    assert "MT that the log" in run.report
    assert "<b>bo</b>" not in run.report


def test_the_baseline_is_the_models_unless_the_logged_one_is_asked_for(simulate, log, toy_model):
    assert all(r["baseline"] == toy_model.translate(r["source"]) for r in simulate(corpus=log).rows)


def test_no_segment_is_played_before_its_time(simulate, log, rows):
    run = simulate("--speed", 200, "--team-size", 3, corpus=log)
    for (time, *_, seconds), (scored,) in zip(rows, in_order(run, "time"), strict=True):
        assert scored >= (time + seconds) / 200 - 0.01


@pytest.mark.parametrize(("seconds", "is_known"), [(4, True), (15, False)])
def test_a_colleague_is_shown_a_post_edit_only_once_it_was_made(
    simulate, tmp_path, seconds, is_known
):
    rows = [(0, "ana", "the law", "", "la norma", seconds), (10, "bo", "the law", "", "la ley", 1)]
    run = simulate("--team-size", 2, corpus=save(tmp_path / "log.csv", rows))
    assert (run.suggestions["bo", 0] == "la norma") == is_known


def test_without_a_model_the_profiles_learn_on_top_of_the_logged_mt(command, tmp_path):
    rows = [
        (0, "ana", "The pump’s new.", "La bomba | es nuevo.", "La bomba es nueva.", 1),
        (1, "ana", "Close\nit.", "", "Ciérrela.", 1),
        (2, "ana", "The pump’s new.", "Otra cosa.", "La bomba es nueva.", 1),
    ]
    run = command("simulate", save(tmp_path / "log.csv", rows), *LANGUAGES, out=tmp_path / "a,b")
    assert run.summary["method"] == "logged-mt"
    assert "understates the saving" in run.output
    assert in_order(run, "baseline", "suggestion") == [
        ("La bomba | es nuevo.", "La bomba | es nuevo."),
        ("", ""),
        ("Otra cosa.", "La bomba es nueva."),
    ]


def test_a_system_replays_it_under_a_scenario_with_thresholds(command, log, scenario):
    flag = scenario("translators = 8\nbaseline = 'logged'\n[thresholds]\nmin_gain = 0")
    run = command("simulate", log, WORDS, *LANGUAGES, flag, status=3)
    assert (run.summary["segments"], run.summary["settings"]["translators"]) == (18, 3)


def test_what_contradicts_a_log_is_refused(command, simulate, log, toy_corpus):
    assert "--src and --tgt" in command("simulate", log, status=2).errors
    assert "--translators" in simulate("--translators", 2, corpus=log, status=2).errors
    assert "is no log" in simulate("--baseline", "logged", status=2).errors
    assert "is no log" in simulate(toy_corpus, corpus=log, status=2).errors


def test_kafka_replays_a_seeded_team_as_embedded_does(simulate, log, tmp_path, kafka):
    memory = toy.write(tmp_path / "memory", toy.document(1, 10))
    flags = "--baseline=logged", "--team-size=3", "--nbest=5", "--start-from", memory
    embedded, streamed = (simulate(*flags, "--kafka", k, corpus=log) for k in ("embedded", kafka))
    keys = "translator", "baseline", "suggestion", "step"
    assert in_order(streamed, *keys) == in_order(embedded, *keys)


def test_a_replayed_log_keeps_its_dates_and_seconds(simulate, catstream, rows, tmp_path, kafka):
    dated = [(f"2020-03-{2 + n:02}T09:00", "ana", *row[2:]) for n, row in enumerate(rows[:9])]
    run = simulate("--kafka", kafka, corpus=save(tmp_path / "dated.csv", dated)).summary["run"]
    done = catstream("profile", "report", "ana", "--csv", "--kafka", kafka, "--run", run)
    weeks = list(csv.DictReader(done.stdout.splitlines()))[:2]
    assert [(w["week"], w["segments"]) for w in weeks] == [("2020-03-02", "7"), ("2020-03-09", "2")]
    assert all(float(week["seconds_per_word"]) > 0 for week in weeks)


def test_an_experiment_on_a_logs_mt_says_so(command, log, rows, tmp_path):
    model = command("simulate", log, *LANGUAGES).folder / "model"
    corpus = toy.write(tmp_path / "text", [(row[2], row[4]) for row in rows])
    run = command("experiment", corpus, "--model", model, "--blocks=1", "--jobs=1")
    assert run.summary["method"] == "logged-mt"
    assert "understates the saving" in run.output
