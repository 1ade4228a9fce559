"""A stored profile comes back without its lessons being replayed, and each miss is counted."""

import pytest
from prometheus_client import CollectorRegistry

from agents.processing import table
from agents.state import cache
from onlinemt import Profile
from streams.commands import Delete, Seed
from streams.events import SessionStart
from tests import toy
from tests.agents.harness import ABOUT, KEY, PROFILE, session


def lookups():
    cache.register(registry := CollectorRegistry())
    name = "catstream_profile_cache_lookups_total"
    sources = "memory", "swap", "changelog"
    return [registry.get_sample_value(name, {"source": source}) or 0 for source in sources]


def take_turns(app, events):
    app.table.data.max_bytes = 1
    for seq, event in enumerate(events):
        app.play([event])
        app.play([SessionStart(**ABOUT | {"profile": "bo"}, seq=seq)], key=b"run/bo")


def test_a_seeded_profile_is_stored_once_it_is_quiet_and_then_replays_nothing(app, monkeypatch):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", 20)
    app.send(Seed(**PROFILE, pairs=tuple(toy.document(0, 30))))
    learned = app.table[KEY].profile.to_bytes()
    app.pause()
    app.restart()
    monkeypatch.setattr(Profile, "apply", pytest.fail)
    assert app.table[KEY].profile.to_bytes() == learned


def test_misses_are_counted_and_thrashing_is_warned_of(app, caplog):
    before = lookups()
    app.play(session(1, translator="cy"))
    app.review_cache()
    assert "thrashing" not in caplog.text
    take_turns(app, session(5))
    assert [now - then for now, then in zip(lookups(), before, strict=True)] == [2, 18, 2]
    app.review_cache()
    assert "thrashing: 18 of the last 20 events" in caplog.text


def test_a_deleted_profile_does_not_come_back_from_the_swap_file(app):
    take_turns(app, [*session(2), Delete(**PROFILE)])
    assert not app.export().exists
