"""The learner's settings, the order of documents, and profiles that do not start empty."""

import pytest

from onlinemt import Mode, Profile, Settings
from onlinemt.corpora import Corpus, Pair, write_tmx
from onlinemt.profile.settings import Part
from onlinemt.scoring.quality import Quality
from tests.serving import served

ONE = "--translators=1", "--segments=12"


@pytest.fixture
def pairs(toy_corpus):
    return list(Corpus(toy_corpus, "en", "es"))


def suggestions(profile, pairs):
    """What the library gives with no stream."""
    shown = []
    for source, target, _ in pairs:
        shown.append(profile.translate(source))
        profile.learn(shown[-1], target)
    return [suggestion.text for suggestion in shown]


def test_flags_and_scenarios_give_the_learner_its_settings(simulate, scenario, toy_model, pairs):
    flag = scenario("[learner]\nquality = 'chrf'\nnbest = 50\nwithout = ['memory']")
    run = simulate(*ONE, flag, "--nbest=30", "--aggressiveness=0.001", "--constraints=1")
    settings = Settings(
        quality=Quality.CHRF,
        aggressiveness=0.001,
        nbest=30,
        constraints=1,
        without=frozenset([Part.MEMORY]),
    )
    expected = suggestions(Profile(toy_model, Mode.FULL, settings), pairs[:12])
    assert list(run.suggestions.values()) == expected
    assert 0 < max(row["step"] for row in run.rows) <= 0.001
    assert run.summary["settings"]["learner"]["nbest"] == 30


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--nbest=5", "--nbest=10"], "--nbest has 2 values"),
        (["--nbest=0"], "N-best size must be from 1"),
        (["--aggressiveness=-1"], "C must be above zero"),
    ],
)
def test_a_bad_setting_is_refused(simulate, flags, message):
    assert message in simulate(*flags, status=2).errors


def test_a_repeated_flag_of_the_release_still_runs_and_says_which_counts(simulate):
    run = simulate(*ONE, "--mode=full", "--mode=static")
    assert "--mode was given 2 times, and only the last counts" in run.errors
    assert list(run.summary["modes"]) == ["static"]


def test_the_seed_orders_the_documents_and_each_stays_whole(simulate, pairs):
    def played(seed):
        flags = "--translators=1", "--segments=50", "--mode=static", "--shuffle", f"--seed={seed}"
        return [(r["source"], r["reference"], r["document"]) for r in simulate(*flags).rows]

    first = played(1)
    assert first == played(1) != played(2)
    documents = dict.fromkeys(document for *_, document in first)
    assert first == [pair for name in documents for pair in pairs if pair.document == name]


def test_every_profile_starts_from_a_glossary_and_its_bans(simulate, tmp_path):
    terms, text = tmp_path / "terms.csv", tmp_path / "text.csv"
    terms.write_text("en,es,forbidden\nzorblat,quimera,\n,ley,yes\n")
    text.write_text("en,es\n" + "the zorblat,la quimera\n" + "the law,la norma\n")
    run = simulate("--translators=2", "--segments=2", "--start-from", terms, corpus=text)
    for row in run.rows:
        if "zorblat" in row["source"]:
            assert ("quimera" in row["baseline"], "quimera" in row["suggestion"]) == (False, True)
        else:
            assert row["failed_checks_baseline"] == ["terms"]
    assert run.summary["settings"]["start"] == {"from": [str(terms)], "entries": 2}


def test_a_stored_profile_goes_on_where_it_was(simulate, toy_model, pairs, tmp_path):
    profile, stored = Profile(toy_model), tmp_path / "ana.profile"
    suggestions(profile, pairs[12:25])
    stored.write_bytes(profile.to_bytes())
    run = simulate(*ONE, "--start-from", stored)
    assert list(run.suggestions.values()) == suggestions(profile, pairs[:12])
    assert run.suggestions != simulate(*ONE).suggestions


def test_a_start_that_gives_the_answers_away_is_refused_or_named(simulate, toy_corpus, tmp_path):
    assert "the very text" in simulate("--start-from", toy_corpus, status=2).errors
    copy = tmp_path / "copy.tmx"
    copy.write_text("".join(write_tmx(list(Corpus(toy_corpus))[:9], "en", "es")), "utf-8")
    assert "had learned 9 of the 12" in simulate(*ONE, "--start-from", copy).errors


def test_a_file_that_is_no_start_is_refused(simulate, tmp_path):
    (tmp_path / "notes.bin").write_text("hello")
    refused = simulate("--start-from", tmp_path / "notes.bin", status=2)
    assert "is no corpus, log or stored profile" in refused.errors


def test_a_profile_of_serve_needs_its_model_and_its_folder(command, simulate, toy_corpus, tmp_path):
    flags = "--profile=legal", "--data", tmp_path / "none"
    assert "needs the --model" in command("simulate", toy_corpus, *flags, status=2).errors
    assert "There are no profiles in" in simulate(*flags, status=2).errors


def test_a_memory_is_compared_with_itself_in_front_of_the_model(command, pairs, tmp_path):
    memory = tmp_path / "my.tmx"
    odd = Pair(" ".join(pair.source for pair in pairs[:4]), "Algo muy distinto.")
    played = [odd, *pairs[40:49]]
    memory.write_text("".join(write_tmx([odd, *pairs[1:40], *played], "en", "es")), "utf-8")
    empty, seeded = command("simulate", memory), command("simulate", memory, "--start-from", memory)
    today = empty.summary["memory_baseline"]
    assert today["pairs"] == empty.summary["settings"]["trained_on"] == 40
    assert today["edit_rate"] < empty.summary["edit_rate_baseline"]
    assert today["edit_rate"] == seeded.summary["memory_baseline"]["edit_rate"]
    assert "with your memory" in empty.output
    assert "with your memory" in empty.report
    assert ("first learned" in empty.report, "first learned" in seeded.report) == (False, True)
    assert seeded.summary["settings"]["start"]["entries"] == 40
    assert seeded.rows[0]["suggestion"] == odd.target != empty.rows[0]["suggestion"]


@pytest.mark.integration
def test_a_profile_of_serve_is_copied_and_left_as_it_was(simulate, toy_model_folder, tmp_path):
    data, text = tmp_path / "profiles", tmp_path / "text.csv"
    text.write_text("en,es\nthe law,la regla\nthe debate,el debate\n")
    with served("--model", toy_model_folder, "--data", data) as server:
        server.post_edit("the law", "la norma", profile="legal")
    flags = "--translators=1", "--data", data, "--profile"
    for _ in range(2):
        assert simulate(*flags, "legal", corpus=text).rows[0]["suggestion"] == "la norma"
    assert "The profiles are: 'legal'" in simulate(*flags, "other", corpus=text, status=2).errors
