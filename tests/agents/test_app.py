"""The agents and their table, through crashes, duplicates and bad events."""

from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.processing import table
from agents.state import changelog, profile_state
from onlinemt import Profile
from onlinemt.errors import CatstreamError
from streams import codec
from streams.commands import Seed
from streams.events import (
    MAX_OPEN_SUGGESTIONS,
    Notice,
    PostEdit,
    Rejection,
    Request,
    SessionStart,
    SuggestionReply,
)
from tests import toy
from tests.agents.harness import ABOUT, KEY, PROFILE, Harness, gist, session


@pytest.fixture(scope="module")
def quiet(toy_model, tmp_path_factory):
    with Harness(toy_model, tmp_path_factory.mktemp("quiet")) as app:
        return gist(app.play(session(15)))


@pytest.mark.parametrize("seed", range(12))
def test_a_worker_may_die_between_any_two_writes(app, quiet, monkeypatch, seed):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", 5)
    monkeypatch.setattr(changelog, "MAX_RECORD_BYTES", 900)
    assert gist(app.play_through_crashes(list(session(15)), Random(seed))) == quiet
    assert [pair[:2] for pair in app.export().pairs] == toy.document(0, 15)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=False))
def test_duplicates_and_any_order_change_nothing(toy_model, quiet, tmp_path, random):
    events = list(session(15))
    events += random.sample(events, 10)
    random.shuffle(events)
    with Harness(toy_model, tmp_path) as app:
        assert gist(app.play(events)) == quiet


def test_the_table_gives_a_profiles_state_from_memory_or_from_its_changelog(app):
    assert (KEY in app.table, len(app.table), app.table[KEY].exists) == (False, 0, False)
    app.play(session(3))
    learned = app.table[KEY].profile.to_bytes()
    app.restart()
    assert (KEY in app.table, list(app.table)) == (True, [KEY])
    assert app.table[KEY].profile.to_bytes() == learned
    assert app.table[KEY].translators["ana"].seq == 6


def test_snapshots_keep_the_changelog_short_and_its_records_small(app):
    app.play(session(350))
    assert len(app.changelog) <= table.SNAPSHOT_STEPS
    pairs = tuple((f"{n}" * 3_000, "x" * 10_000) for n in range(20))
    app.play(Seed(**PROFILE, pairs=pairs) for _ in range(10))
    app.pause()
    assert max(changelog.read_key(key).parts for key in app.changelog) > 1
    assert max(len(record.value) for record in app.changelog.values()) < 1_000_000
    app.restart()
    assert app.export().segments == 550


def test_an_idle_profile_leaves_memory_and_comes_back_whole(app, quiet, monkeypatch):
    events = list(session(15))
    replies = app.play(events[:15])
    monkeypatch.setattr(table, "IDLE_SECONDS", -1)
    app.table.data.evict_idle()
    assert (app.table.data.nbytes, len(app.table.data)) == (0, 0)
    assert gist(replies + app.play(events[15:])) == quiet


def test_profiles_that_do_not_fit_in_memory_together_work_all_the_same(app, quiet):
    app.table.data.max_bytes, replies = 1, []
    for seq, event in enumerate(session(15)):
        replies += app.play([event])
        app.play([SessionStart(**ABOUT | {"profile": "bo"}, seq=seq)], key=b"run/bo")
        assert list(app.table.data) == [b"run/bo"]
    assert gist(replies) == quiet


@pytest.mark.parametrize("snapshot_steps", [3, 200])
def test_a_profile_goes_on_when_its_events_topic_is_made_again(
    app, quiet, monkeypatch, caplog, snapshot_steps
):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", snapshot_steps)
    events = list(session(15))
    replies = app.play(events[:16], time=1)
    for read in events[16:20], events[16:]:  # The second time, it reads some again after a crash.
        app.restart()
        app.offset = 0
        replies += app.play(read, time=2)
    assert gist(replies) == quiet
    assert not any(isinstance(reply, Notice) for reply in replies)
    assert [pair[:2] for pair in app.export().pairs] == toy.document(0, 15)
    assert caplog.text.count("starts afresh") == 1


def test_only_a_second_post_edit_is_a_revision_however_old_the_first(app, monkeypatch):
    monkeypatch.setattr(profile_state, "MAX_RECENT_SEGMENTS", 2)
    edits = (
        PostEdit(**ABOUT, seq=seq, segment=segment, source=f"law {segment}", text=f"ley {seq}")
        for seq, segment in enumerate([9, 8, 7, 6, 5, 9])
    )
    assert [outcome.revision for outcome in app.play(edits)] == [0, 0, 0, 0, 0, 1]


def test_a_runs_profiles_expire(app):
    app.play([SessionStart(**ABOUT, seq=0, expires_after=10)], time=1)
    assert app.changelog
    app.play([b"junk"], time=1_000, key=b"other/bo")
    assert not app.changelog
    assert not app.export().exists


def test_the_history_has_what_was_shown_and_the_records_time(app):
    """The first suggestion counts as abandoned, and would be another if it were made again."""
    sources = ["the zorblat", *(f"law {n}" for n in range(MAX_OPEN_SUGGESTIONS))]
    first, *_ = app.play(
        Request(**ABOUT, seq=n, segment=n, source=s) for n, s in enumerate(sources)
    )
    app.send(Seed(**PROFILE, pairs=(("zorblat", "quimera"),), time=-1), time=100)
    outcome = app.send(PostEdit(**ABOUT, seq=len(sources), segment=0, text="la hidra"), time=200)
    app.restart()
    history = [(entry.suggestion, entry.time) for entry in app.table[KEY].history]
    assert history == [(None, 100), (first.text, 200)]
    assert "zorblat" in first.text == outcome.suggestion
    assert app.export().times == (100, 200)


def test_a_failure_that_another_worker_might_not_have_stops_the_app(app, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(Profile, "translate", exhaust)
    with pytest.raises(CatstreamError, match="MemoryError"):
        app.play(session(1))
    assert not app.client.published.done()


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"\x80\x04junk", "malformed"),
        (b'{"type": "request", "run": "run"}', "malformed"),
        (b"[" * 100_000, "malformed"),
        (b'{"version": 2, "type": "telepathy"}', "version"),
        (b" " * 500_001, "too-large"),
        (codec.encode(SessionStart(**ABOUT | {"profile": "bo"}, seq=0)), "malformed"),
    ],
    ids=range(6),
)
def test_a_bad_event_is_rejected_and_the_stream_goes_on(app, payload, cause):
    rejection, suggestion = app.play([payload, next(session(1))])
    assert (type(rejection), rejection.cause) == (Rejection, cause)
    assert isinstance(suggestion, SuggestionReply)
