"""Profiles that are damaged or of another model: what they refuse, and how they are rebuilt."""

from random import Random

import msgspec
import pytest

import onlinemt
from agents.processing import table
from agents.state import changelog, commands
from agents.state.profile_state import pseudonym
from onlinemt import Mode
from streams.commands import Delete, Forget, Inspect, ListProfiles, Migrate, Position, Seed
from streams.events import Outcome, PostEdit, Request, SessionStart, SuggestionReply
from tests import toy
from tests.agents.harness import ABOUT, KEY, PROFILE, Harness, gist, session


@pytest.fixture(autouse=True)
def no_corrections(monkeypatch):
    """Which terms a post-edit corrects depends on what was shown, and a migration keeps them."""
    monkeypatch.setattr("onlinemt.profile.shared_layer.find_corrections", lambda *_: ())


def teach(app, mode=Mode.FULL):
    """A glossary, two translators, a second post-edit and an open request."""
    app.play([Seed(**PROFILE, pairs=(("zorblat", "quimera"),), translator="terms", mode=mode)])
    app.play([*session(8), *session(4, document=1, translator="bo")])
    app.play([PostEdit(**ABOUT, seq=16, segment=2, text="Otra cosa.")])
    app.play([Request(**ABOUT, seq=17, segment=8, source="The zorblat is new.")])


def later_work(app):
    return gist(app.play(session(10, translator="cy")))


@pytest.fixture(params=[7, 200], ids=["snapshot", "steps"])
def stored_as(request, monkeypatch):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", request.param)


@pytest.fixture
def moved(app, new_model, stored_as, monkeypatch):
    """A profile of the toy model, under a worker of the new one that rebuilds an entry a slice."""
    monkeypatch.setattr(commands, "MIGRATE_SECONDS", 0)
    teach(app)
    app.before = app.export()
    app.restart(new_model)
    return app


@pytest.mark.parametrize("mode", [Mode.STATIC, Mode.RERANK, Mode.GROW, Mode.FULL])
def test_a_moved_profile_is_as_one_that_learned_there(app, new_model, stored_as, tmp_path, mode):
    teach(app, mode)
    history = list(app.table[KEY].history)
    app.restart(new_model)
    app.migrate()
    app.restart()
    with Harness(new_model, tmp_path) as native:
        teach(native, mode)
        found, wanted = (each.send(Inspect(**PROFILE)) for each in (app, native))
        assert (found.mode, found.taught) == (mode, {"terms": 1, "ana": 8, "bo": 4})
        assert found.translators == wanted.translators
        assert list(app.table[KEY].history) == history
        assert later_work(app) == later_work(native)


def test_an_open_suggestion_is_still_the_one_scored(moved):
    shown = moved.table[KEY].translators["ana"].recent[8].shown
    moved.migrate()
    outcome = moved.send(PostEdit(**ABOUT, seq=18, segment=8, text="La quimera es nueva."))
    assert outcome.suggestion == shown


def test_migration_goes_in_slices_and_leaves_nothing_of_the_old_model(moved, new_model):
    answers = moved.migrate()
    assert [answer.next for answer in answers] == [*range(1, 15), None]
    assert {changelog.read_key(key).model for key in moved.changelog} == {new_model.fingerprint}
    assert len(moved.migrate()) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_worker_may_die_at_any_point_of_a_migration(moved, monkeypatch, tmp_path, seed):
    random = Random(seed)
    monkeypatch.setattr(changelog, "MAX_RECORD_BYTES", 2_000)
    for seconds in 0, 60:  # Crashes between slices, and then in the slice that ends it.
        monkeypatch.setattr(commands, "MIGRATE_SECONDS", seconds)
        batch = moved.process(slice_ := moved.migration(), moved.offset)
        moved.write(batch.changelog[: random.randint(1, 3)])
        moved.restart()
        moved.play_through_crashes([slice_, *(moved.migration() for _ in range(5))], random)
        assert moved.export().pairs == moved.before.pairs
    moved.migrate()
    moved.restart()
    with Harness(moved.model, tmp_path) as native:
        teach(native)
        assert later_work(moved) == later_work(native)


def test_an_interrupted_migration_leaves_the_profile_working_on_its_old_model(moved, toy_model):
    moved.play(moved.migration() for _ in range(5))
    moved.restart(toy_model)
    assert isinstance(moved.send(PostEdit(**ABOUT, seq=18, segment=8, text="Sí.")), Outcome)


def test_a_full_cache_does_not_undo_a_migration(moved):
    moved.table.data.max_bytes = 1
    for done in range(1, 4):
        assert moved.send(moved.migration()).next == done
        moved.play([Inspect(run="run", profile="bo")], key=b"run/bo")


def test_a_profile_of_another_model_is_refused_until_it_is_migrated(moved, toy_model):
    edit = PostEdit(**ABOUT, seq=18, segment=8, text="La quimera es nueva.")
    stored = dict(moved.changelog)
    for refused in moved.play(
        [edit, Seed(**PROFILE, pairs=()), Forget(**PROFILE, translator="bo")]
    ):
        reason = getattr(refused, "reason", None) or refused.error
        assert refused.cause == "model"
        assert toy_model.fingerprint in reason and "profile migrate" in reason
    assert moved.changelog == stored
    assert moved.send(ListProfiles(run="run", other_model=True), key=b"run/").profiles == ("ana",)
    assert "migrate" in moved.send(Inspect(**PROFILE)).warning
    assert (moved.export().pairs, moved.export().times) == (moved.before.pairs, moved.before.times)
    moved.migrate()
    assert isinstance(moved.send(edit), Outcome)
    assert moved.send(ListProfiles(run="run", other_model=True), key=b"run/").profiles == ()


def test_deleting_a_profile_of_another_model_keeps_its_translators_counts(moved):
    assert moved.send(Delete(**PROFILE)).translators[pseudonym("ana")] == Position(18, 9)
    moved.restart()
    assert not moved.export().exists
    assert isinstance(moved.send(Request(**ABOUT, seq=18, segment=9, source="a")), SuggestionReply)


def test_a_worker_migrates_only_to_the_model_that_was_asked_for(moved, toy_model):
    refused = moved.send(Migrate(**PROFILE, model=toy_model.fingerprint))
    assert (refused.cause, moved.model.fingerprint in refused.error) == ("wrong-model", True)


def test_a_model_of_other_languages_is_refused(app, stored_as, tmp_path):
    teach(app)
    app.restart(onlinemt.train([pair[::-1] for pair in toy.pairs(30)], "es", "en", tmp_path / "m"))
    assert "is for en to es, and the model translates es to en" in app.migrate()[0].error
    assert app.export().languages == ("en", "es")


def test_an_empty_profile_keeps_its_mode(app, new_model):
    app.play([SessionStart(**ABOUT, seq=0, mode=Mode.GROW)])
    app.restart(new_model)
    assert app.migrate()[-1].mode is Mode.GROW


def damage(app, change):
    for key, record in app.changelog.items():
        app.changelog[key] = record._replace(value=change(record.value))
    app.restart()


def test_a_profile_whose_updates_are_damaged_is_exported_and_repaired(app, stored_as, tmp_path):
    teach(app)
    pairs = app.export().pairs
    update = next(each for each in app.table[KEY].profile.lessons if each.step).update.data
    damage(app, lambda value: value.replace(update, b"\xc1" * len(update)))
    assert app.send(next(session(1, translator="cy"))).cause == "damaged"
    assert app.export().pairs == pairs
    app.migrate()
    app.restart()
    with Harness(app.model, tmp_path) as whole:
        teach(whole)
        assert later_work(app) == later_work(whole)


@pytest.mark.parametrize("junk", [b"\xc1", b"", msgspec.msgpack.encode({"previous": "x"})])
def test_an_unreadable_profile_is_listed_and_deleted(app, stored_as, junk):
    teach(app)
    damage(app, lambda _: junk)
    assert app.send(ListProfiles(run="run"), key=b"run/").profiles == ("ana",)
    assert {app.export().cause, app.migrate()[0].cause} == {"damaged"}
    batch = app.process(Delete(**PROFILE), app.offset)
    app.write(batch.changelog[:1])  # It dies before the snapshot.
    app.restart()
    assert not app.pause()[-1].error
    app.restart()
    assert app.send(ListProfiles(run="run"), key=b"run/").profiles == ()
    assert isinstance(app.send(next(session(1))), SuggestionReply)
