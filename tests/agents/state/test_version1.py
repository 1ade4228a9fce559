"""Changelog records of version 1 are read as those of today."""

import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

import onlinemt
from agents.runtime.embedded import open_store
from agents.state import changelog, recovery
from agents.state.changelog import ChangelogRecord
from streams import codec
from streams.commands import Migrate
from streams.events import NEXT, Outcome, PostEdit
from tests.agents.harness import Harness
from tests.release.recorded import FIXTURES


@pytest.fixture
def released(tmp_path):
    """The app, on the records of the release's `profiles.sqlite`."""
    file = shutil.copy(FIXTURES / "9d3c322/serve/profiles.sqlite", tmp_path)
    with closing(sqlite3.connect(file)) as db:
        records = [
            ChangelogRecord(*row) for row in db.execute("SELECT part, key, value FROM chunks")
        ]
    with Harness(onlinemt.Model.load(FIXTURES / "9d3c322/models/plain"), tmp_path) as app:
        app.write(records)
        app.restart()
        app.offset = app.table.store.last_offset() + 1
        yield app


def test_a_steps_lesson_gets_the_suggestion_and_the_time_of_its_outcome(released):
    checked = 0
    for key, record in released.changelog.items():
        if (found := changelog.read_key(key)).snapshot:
            continue
        stored = msgspec.msgpack.decode(record.value)["changes"]
        for old, new in zip(stored, recovery.read_step(found, record.value).changes, strict=True):
            if old.get("lesson"):
                wanted = old.get("reply") or {"suggestion": None, "time": new.lesson.entry.time}
                assert new.lesson.entry.suggestion == wanted["suggestion"]
                assert new.lesson.entry.time == wanted["time"] > 0
                checked += 1
    assert checked


def test_profiles_with_records_of_both_versions_recover_and_migrate(released, new_model):
    keys = [key for key in released.table if released.table[key].exists]
    abouts = {key: dict(zip(("run", "profile"), codec.split_key(key), strict=True)) for key in keys}
    for key, about in abouts.items():
        numbers = {"translator": "new", "time": 0, "seq": NEXT, "segment": NEXT, "id": "1"}
        edit = PostEdit(**about, **numbers, source="zorblat", text="quimera")
        assert isinstance(released.send(edit, key=key), Outcome)
    assert {changelog.read_key(key).version for key in released.changelog} == {1, changelog.VERSION}
    profiles = {key: released.table[key].profile for key in keys}
    released.restart()
    assert all(released.table[key].profile.to_bytes() == profiles[key].to_bytes() for key in keys)

    released.restart(new_model)
    for key, about in abouts.items():
        while released.send(Migrate(**about, model=new_model.fingerprint), key=key).next:
            pass
    released.restart()
    assert all(released.table[key].profile.history == profiles[key].history for key in keys)


def test_a_later_releases_file_or_record_is_refused_with_the_remedy(tmp_path):
    with closing(sqlite3.connect(tmp_path / "profiles.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {changelog.SCHEMA_VERSION + 1}")
    with pytest.raises(onlinemt.InputError, match="upgrade catstream"):
        open_store(tmp_path)
    with pytest.raises(onlinemt.InputError, match="upgrade catstream"):
        changelog.read_key(msgspec.msgpack.encode([changelog.VERSION + 1, "anything"]))
