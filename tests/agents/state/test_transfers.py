"""Backups and restores in the agents, through crashes and while translators work."""

from random import Random

import pytest

from agents.state import commands, queries, transfers
from onlinemt.memory.history import Role, TermAction
from streams.commands import (
    Delete,
    EditTerm,
    Export,
    Forget,
    Pretranslate,
    ReadBackup,
    Restore,
    Seed,
    SetRole,
    StageBackup,
)
from tests import toy
from tests.agents.harness import PROFILE, session

PROBES = [source for source, _ in toy.document(0, 30)[-8:]]
CHUNK = 5_000


@pytest.fixture
def backup(app, monkeypatch):
    """The stored profile of a team, which `app` still has."""
    monkeypatch.setattr(queries, "CHUNK_BYTES", CHUNK)
    app.play([*session(10), *session(4, document=1, translator="ben")])
    app.send(SetRole(**PROFILE, translator="ben", role=Role.REVIEWER))
    app.send(Seed(**PROFILE, pairs=(("Open", "Abrir"),), contexts=("menu",), translator="file"))
    app.send(EditTerm(**PROFILE, action=TermAction.FORBID, source="law", target="ley"))
    return read(app)


def read(app, meanwhile=()):
    data, start, meanwhile = b"", 0, iter(meanwhile)
    while start is not None:
        answer = app.send(ReadBackup(**PROFILE, transfer="out", start=start))
        data, start = data + answer.data, answer.next
        app.play(meanwhile)
    return data


def stage(app, data, overwrite=True):
    about = PROFILE | {"transfer": "in", "overwrite": overwrite}
    starts = range(0, len(data), CHUNK)
    return app.play(StageBackup(**about, start=n, data=data[n : n + CHUNK]) for n in starts)


def restore():
    return Restore(**PROFILE, transfer="in")


def history(app):
    return app.send(Export(**PROFILE, history=True)).history


def suggestions(app):
    asked = (Pretranslate(**PROFILE, sources=((source, ""),)) for source in PROBES)
    return [answer.translations[0] for answer in app.play(asked)]


def start_afresh(app):
    app.send(Delete(**PROFILE))
    app.send(Seed(**PROFILE, pairs=(("zorblat", "quimera"),)))
    return history(app)


def test_a_backup_is_of_one_moment(app, backup):
    work = [*session(2, translator="cy"), Forget(**PROFILE, translator="ana")]
    assert len(backup) > 2 * CHUNK
    assert read(app, meanwhile=work) == backup != read(app)


def test_a_restored_profile_is_the_same_and_the_old_one_leaves_the_changelog(app, backup):
    before = history(app), suggestions(app)
    start_afresh(app)
    stage(app, backup)
    assert [app.send(restore()).next for _ in range(2)] == [None, None]
    assert not any(b"quimera" in record.value for record in app.changelog.values())
    for _ in range(2):
        assert (history(app), suggestions(app)) == before
        app.restart()


@pytest.mark.parametrize("exists", [True, False])
def test_a_crash_between_any_two_records_leaves_the_old_profile_or_the_new(app, backup, exists):
    new, old = history(app), start_afresh(app)
    if not exists:
        old = app.send(Delete(**PROFILE)).history
    stage(app, backup)
    stored, batch = dict(app.changelog), app.process(command := restore(), offset := app.offset)
    records, found = batch.changelog + batch.tombstones, []
    for written in range(len(records) + 1):
        app.changelog, app.offset = dict(stored), offset
        app.write(records[:written])
        app.restart()
        app.play([command])  # Its offset was not committed, so it comes again.
        found.append((history(app), app.send(restore()).cause))
    assert found == [(old, "interrupted")] + [(new, "")] * len(records)


@pytest.mark.parametrize("is_made_late", [False, True])
def test_a_backup_is_rebuilt_on_another_model_while_the_profile_serves(
    app, backup, new_model, monkeypatch, is_made_late
):
    monkeypatch.setattr(commands, "MIGRATE_SECONDS", 0)
    wanted = history(app)
    app.restart(new_model)
    if is_made_late:  # The profile cannot run on this model, and can be saved all the same.
        backup = read(app)
    old = start_afresh(app)
    stage(app, backup)
    while app.send(restore()).next is not None:
        assert history(app) == old
    app.restart()
    assert (history(app), len(suggestions(app))) == (wanted, len(PROBES))


def test_a_profile_of_another_model_can_be_overwritten(app, backup, new_model):
    wanted = history(app)
    app.restart(new_model)
    stage(app, backup)
    while app.send(restore()).next is not None:
        pass
    assert (history(app), app.export().warning) == (wanted, "")


def test_a_profile_that_is_made_meanwhile_is_not_overwritten(app, backup):
    assert stage(app, backup, overwrite=False)[0].cause == "exists"
    app.send(Delete(**PROFILE))
    assert not any(answer.error for answer in stage(app, backup, overwrite=False))
    app.send(Seed(**PROFILE, pairs=(("zorblat", "quimera"),)))
    assert (app.send(restore()).cause, len(history(app))) == ("exists", 1)


def test_a_backup_that_is_cut_short_changes_nothing(app, backup):
    old = start_afresh(app)
    for end in Random(0).sample(range(1, len(backup)), 5):
        stage(app, backup[:end])
        assert ("damaged" in app.send(restore()).error, history(app)) == (True, old)


def test_an_abandoned_transfer_is_dropped(app, backup, monkeypatch):
    stage(app, backup)
    monkeypatch.setattr(transfers, "ABANDONED_SECONDS", -1)
    app.review_cache()
    assert app.send(restore()).cause == "interrupted"
