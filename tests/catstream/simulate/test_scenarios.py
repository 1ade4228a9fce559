import pytest

from tests import toy


@pytest.fixture
def habits(tmp_path):
    return (tmp_path / "habits.py").write_text


def test_bad_habits_show_against_the_clean_reference(simulate):
    run = simulate("--scenario", "mixed", "--segments", 25)
    kinds = run.summary["kinds"]
    translators = {kind: totals["segments"] / 25 for kind, totals in kinds.items()}
    shares = {"faithful": 6, "lazy": 3, "terminology": 2, "typos": 2, "drifting": 2, "poisoner": 1}
    assert translators == shares
    gain, clean = "cumulative_bleumix_difference", "cumulative_clean_difference"
    assert kinds["faithful"][clean] == pytest.approx(kinds["faithful"][gain])
    assert kinds["poisoner"][clean] < min(0, kinds["poisoner"][gain])
    assert kinds["terminology"][clean] == kinds["terminology"][gain]  # Their terms are wanted.
    assert kinds["poisoner"][clean] != kinds["poisoner"][gain]
    assert "poisoner" in run.output


def test_a_user_adds_a_kind(simulate, scenario, habits):
    habits("def signed(segment, mark: str):\n    return f'{segment.reference} {mark}'")
    flag = scenario('[[kinds]]\nkind = "habits.py:signed"\noptions = {mark = "<script>"}')
    run = simulate(flag, "--segments", 3)
    assert {(row["kind"], row["reference"][-8:]) for row in run.rows} == {("signed", "<script>")}
    assert "<script>" not in run.report


def test_a_team_shares_its_learning_and_forgets_one(simulate, scenario, tmp_path, toy_corpus):
    # Both get the same sentence, so what one wrote shows in what the other is shown.
    source, target = (
        toy_corpus.with_suffix(suffix).read_text(encoding="utf-8").splitlines()[0]
        for suffix in (".en", ".es")
    )
    (tmp_path / "one.tsv").write_text(f"en\tes\n{source}\t{target}\n", encoding="utf-8")
    team = """
        team_size = %d
        stages = [
            {shape = "hold", seconds = 1, translators = 1},
            {shape = "hold", seconds = 60, translators = 2},
        ]
        segments = 1
        [[kinds]]
        kind = "poisoner"
        options = {rate = 1}
        %s
        [[kinds]]
    """

    def shown_to_the_second(*settings):
        run = simulate(scenario(team % settings), corpus=tmp_path / "one.tsv")
        return run.rows[1]["suggestion"], run.summary

    alone, _ = shown_to_the_second(1, "")
    together, _ = shown_to_the_second(2, "")
    forgotten, summary = shown_to_the_second(2, "forget_after = 1")
    assert "poison" in together.lower()
    assert "poison" not in alone.lower()
    assert forgotten == alone
    assert "forget translator-1" in [mark["label"] for mark in summary["notices"]]


def test_an_interleaved_team_is_shown_what_one_translator_would_be(simulate, scenario):
    alone = simulate("--translators", 1, "--segments", 40)
    team = simulate(scenario("interleave = true\ntranslators = 5\nteam_size = 5\nsegments = 8"))
    in_turn = sorted(team.rows, key=lambda row: row["seq"])
    assert [row["suggestion"] for row in in_turn] == [row["suggestion"] for row in alone.rows]


TEAMS = """
    translators = 6
    team_size = 3
    interleave = true
    segments = 12
    kinds = [{kind = "light"}, {kind = "poisoner", forget_after = 8}, {kind = "misaligned"}]
    faults = {late = 0.2, second_post_edit = 0.1, duplicate = 0.2}
"""


@pytest.mark.parametrize("speeds", [("max", "max"), (1e3, 1e8)])
def test_a_teams_run_repeats_for_a_seed(simulate, scenario, speeds):
    first, second = (simulate(scenario(TEAMS), "--speed", speed) for speed in speeds)
    assert first.suggestions == second.suggestions
    assert simulate(scenario(TEAMS), "--seed", 1).suggestions != first.suggestions


@pytest.mark.parametrize("speed", ["max", 1e4])
def test_a_teams_run_repeats_on_kafka(simulate, scenario, kafka, speed):
    flags = scenario(TEAMS), "--speed", speed
    assert simulate(*flags, "--kafka", kafka).suggestions == simulate(*flags).suggestions


def test_duplicates_and_invalid_events_change_nothing(simulate, scenario):
    flag = scenario("[faults]\nduplicate = 0.5\nmalformed = 0.3\noversized = 0.1")
    noisy, quiet = simulate(flag, "--segments", 15), simulate("--segments", 15)
    counts = noisy.summary["counts"]
    assert min(counts["duplicate"], counts["malformed"], counts["oversized"]) > 4
    assert (counts["rejected"], counts["errors"]) == (counts["malformed"] + counts["oversized"], 0)
    assert noisy.summary["segments"] == len(noisy.rows) == 120
    assert noisy.suggestions == quiet.suggestions


def test_each_post_edited_segment_is_scored_once_whatever_befalls_it(simulate, scenario):
    flag = scenario(
        "[faults]\nlate = 0.2\nabandoned = 0.2\nsecond_post_edit = 0.2\nduplicate = 0.3"
    )
    run = simulate(flag, "--segments", 15)
    counts = run.summary["counts"]
    assert min(counts["late"], counts["abandoned"], counts["second_post_edit"]) > 4
    assert len(run.rows) == len(run.suggestions) == 120 - counts["abandoned"]
    assert counts["errors"] == 0
    assert simulate(flag, "--segments", 15).suggestions == run.suggestions
    assert simulate(flag, "--segments", 15, "--seed", 1).suggestions != run.suggestions


def test_closed_stages_bring_translators_in(simulate, scenario):
    flag = scenario("""
        segments = 3
        stages = [
            {shape = "hold", seconds = 1, translators = 1},
            {shape = "spike", seconds = 60, translators = 4},
        ]
    """)
    run = simulate(flag)
    assert len(run.rows) == 12
    assert {row["translator"] for row in run.rows if row["time"] < 1} <= {"translator-1"}
    labels = [mark["label"] for mark in run.summary["notices"]]
    assert labels == ["hold: 1 translators", "spike: 4 translators"]
    assert all("2. spike" in text for text in (run.output, run.report))


def test_a_search_in_which_no_rate_holds_fails_the_run(simulate, scenario):
    flag = scenario("""
        translators = 3
        stages = [
            {shape = "hold", seconds = 0.2, rate = 20},
            {shape = "search", seconds = 0.5, rate = 40},
        ]
        thresholds = {max_p50_ms = 0}
    """)
    run = simulate(flag, status=3)
    assert run.summary["details"]["breaking_load"] == {"rate": 0, "gave_way": ["max_p50_ms"]}
    rates = [row[2] for row in run.summary["details"]["tables"][-1]["rows"]]
    assert rates == ["20", "40", "40", "20", "20"]
    assert len(run.suggestions) == run.summary["counts"]["requests"]
    assert all("held at no rate" in text for text in (run.output, run.report))


def test_open_load_counts_latency_from_the_planned_time(simulate, scenario, habits):
    habits("import time\ndef slow(segment):\n    time.sleep(0.3)\n    return segment.reference")
    flag = scenario("""
        translators = 1
        stages = [{shape = "hold", seconds = 4, rate = 20}]
        kinds = [{kind = "habits.py:slow"}]
    """)
    run = simulate(flag)
    counts, warnings = run.summary["counts"], " ".join(run.summary["warnings"])
    # The second request is planned within 0.1 s, and none can go sooner than 0.3 s after the last.
    assert run.rows[-1]["latency_ms"] > 150 * (len(run.rows) - 1) > 0
    assert 55 < counts["requests"] + counts["missed"] < 105
    assert counts["errors"] == counts["missed"] > 40
    assert run.summary["details"]["tables"][-1]["rows"][0][-2] == counts["errors"]
    assert "never sent" in warnings
    assert "simulator is itself the bottleneck" in warnings


def test_thresholds_that_hold_exit_0(simulate, scenario):
    flag = scenario("[thresholds]\nmax_p99_ms = 1e6\nmax_lag = 1e3\nmax_errors = 0\nmin_gain = 0")
    checks = simulate(flag, "--segments", 25).summary["thresholds"]
    assert [check["passed"] for check in checks] == [True] * 4


def test_thresholds_that_fail_exit_3_and_leave_the_folder(simulate, scenario, habits):
    habits("def wordy(segment):\n    return 'x ' * 15_000 if segment.number == 2 else 'x'")
    limits = {"max_p50_ms": 0, "max_p99_ms": 0, "max_lag": 0, "max_errors": 0, "min_clean_gain": 99}
    lines = "\n".join(f"{name} = {limit}" for name, limit in limits.items())
    flag = scenario(f'kinds = [{{kind = "habits.py:wordy"}}]\n[thresholds]\n{lines}')
    run = simulate(flag, "--translators", 100, "--segments", 4, status=3)
    assert [check["name"] for check in run.summary["thresholds"] if not check["passed"]] == [
        *limits
    ]
    assert "max_errors is 0, and the run had 100" in run.errors
    assert "over the limit" in run.errors
    assert run.summary["segments"] == 300
    assert "max_errors" in run.report


def test_learning_that_fails_more_checks_than_the_baseline_fails_a_threshold(
    simulate, scenario, habits, tmp_path
):
    corpus = toy.write(tmp_path / "repeats", 2 * [("The law is new.", "La ley está nueva.")])
    habits("def denier(segment):\n    return segment.reference.replace('está', 'no está')")
    limits = "[thresholds]\nmax_check_failures = 1\nmax_added_check_failures = 0"
    assert simulate(scenario(limits), "--translators", 1, corpus=corpus).status == 0

    flag = scenario(f'kinds = [{{kind = "habits.py:denier"}}]\n{limits}')
    run = simulate(flag, "--translators", 1, corpus=corpus, status=3)
    assert run.summary["cumulative_bleumix_difference"] > 0
    assert [(t["value"], t["passed"]) for t in run.summary["thresholds"]] == [(1, True), (1, False)]
    assert [row["failed_checks_suggestion"] for row in run.rows] == [[], ["negation"]]
    assert "negation 0 → 1" in run.output
    assert "failed the check of negation in 1 segment more" in run.report
